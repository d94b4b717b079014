"""Word lists for goods on sale."""

from embed_service.retrieval.text.lexicon import word_set

# Things that are made for other things. Most bags, shelves and mats are goods in their own right.
ACCESSORIES = word_set("""
    케이스 커버 덮개 필름 강화유리 보호대 슬리브 스킨 스티커 스트랩 밴드 거치대 받침대 받침 홀더 마운트
    브라켓 걸이 충전기 충전독 케이블 어댑터 아답터 젠더 허브 배터리 리모컨 필터 리필 노즐 브러시 헤드
    부품 부속 부속품 소모품 액세서리 악세사리 악세서리 자물쇠 헬멧 안장 펌프 타이어 바퀴 삼각대 렌즈
    이어팁 키캡 그립 뚜껑 호일 탈취제 클리너 설명서 공박스 빈박스 모형 미니어처 case cover
    charger cable adapter stand holder mount strap filter
    sleeve 끈 암 캡슐 카트리지 토너 그립톡 가드 범퍼 쿨러 캡 스펀지 브러쉬 클립 마개 패킹 풋머프
    잉크 용지 호스 줄 지지대 내솥 프로펠러 날개 보호필름 리필심 건전지 심지 깔창 파우치 이어패드 패드
""")

# Nouns that can follow a thing in a title without naming another: sales talk, units, variants, colours.
DESCRIPTORS = word_set("""
    판매 교환 나눔 급처 급처분 급매 당근 재당근 처분 정리 양도 거래 직거래 택배 택포 무료 배송 가능
    희망 중고 새것 새거 새상품 새제품 신품 미개봉 미사용 정품 상태 최상 양호 깨끗 풀박스 풀박 풀세트
    풀구성 세트 셋트 일괄 묶음 본체 단품 포함 증정 추천 사이즈 인치 세대 기가 리터 단 개 대 권 장 매
    벌 쌍 구 종 호 급 평 년 월 개월 원 인 도어 켤레 모델 시리즈 에디션 버전 색상 컬러 자급제 공기계 프로
    맥스 미니 플러스 울트라 에어 라이트 슬림 클래식 무선 유선 블랙 화이트 실버 골드 그레이 블루 레드
    핑크 그린 퍼플 베이지 네이비 브라운 아이보리 옐로우 검정 남성 여성 남자 여자 성인 아동 호환 전용
    접수 신청 문의 안내 방법 기간
    silver yellow purple orange classic edition series wireless
""")

# A shopper may type these, but a listing need not say them.
SALES_TALK = word_set("중고 판매 판매합니다 팝니다 팔아요 교환해요 싼 싸게 저렴한 추천")

# After a model's number these make another model. Each is given in both scripts.
VARIANTS = [
    ("프로", "pro"),
    ("프로맥스", "프로 맥스", "pro max", "promax"),
    ("미니", "mini"),
    ("플러스", "plus"),
    ("울트라", "ultra"),
]
