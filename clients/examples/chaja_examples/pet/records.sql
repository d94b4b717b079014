-- Sample health records for SQLite. Times count back from the moment this script runs.
CREATE TABLE health_records (
    user_id     TEXT NOT NULL,
    pet_id      TEXT NOT NULL,
    recorded_at TEXT NOT NULL, -- UTC, as 2026-01-31T09:00:00Z
    kind        TEXT NOT NULL,
    note        TEXT NOT NULL
);

CREATE INDEX health_records_by_pet ON health_records (user_id, pet_id, recorded_at);

WITH samples (user_id, pet_id, days_ago, kind, note) AS (
    VALUES
        ('demo-user', 'demo-dog', 1, '구토', '아침 식사 전에 노란 물을 한 번 토함. 이후 잘 먹고 잘 놂.'),
        ('demo-user', 'demo-dog', 3, '식사', '닭고기 사료에 연어 사료를 4분의 1 섞어 주기 시작함.'),
        ('demo-user', 'demo-dog', 6, '체중', '5.4kg'),
        ('demo-user', 'demo-dog', 12, '투약', '심장사상충 예방약을 먹임.'),
        ('demo-user', 'demo-dog', 20, '산책', '40분 산책. 오른쪽 뒷다리를 두어 번 들고 걸음.'),
        ('demo-user', 'demo-dog', 45, '체중', '5.1kg'),
        ('demo-user', 'demo-dog', 120, '접종', '종합백신 추가 접종. 이상 반응 없음.'),
        ('demo-user', 'demo-cat', 2, '배변', '소변 덩어리 3개, 대변 1번. 평소와 같음.'),
        ('demo-user', 'demo-cat', 8, '구토', '헤어볼을 한 번 토함.'),
        ('demo-user', 'demo-cat', 15, '체중', '4.2kg'),
        ('demo-user', 'demo-cat', 70, '진료', '건강검진에서 치석이 조금 보여 양치를 권유받음.'),
        -- The same pet id under another user: a query must filter by both.
        ('other-user', 'demo-dog', 2, '진료', '왼쪽 귀 외이염으로 귀약을 처방받음.'),
        ('other-user', 'demo-dog', 50, '체중', '11.8kg')
)
INSERT INTO health_records
SELECT user_id, pet_id, strftime('%Y-%m-%dT%H:%M:%SZ', 'now', -days_ago || ' days'), kind, note
FROM samples;
