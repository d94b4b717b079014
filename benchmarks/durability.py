"""Kills both services with SIGKILL at random moments, and checks what each restart holds.

    python -m benchmarks.durability [--kills 200] [--seed 0]

A quarter of the kills fall in the migration from format 1, which must then be whole or absent. The rest fall
among writes: every acknowledged one must be there, the one in flight whole or absent, every vector right.
"""

import argparse
import random
import shutil
import sqlite3
import tarfile
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.durability_writers import ConversationWriter, DocumentWriter
from service_kit.sql.sqlite_files import connect_read_only, path_of
from tests.fixtures.make import FOLDER
from tests.orchestrators import Orchestrator
from tests.scripted_claude import eventually
from tests.services import E5, EmbedService, free_port

_NUMBERS = "WITH RECURSIVE numbers(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 6000)"
# Copies of one row, so that a migration lasts long enough to be hit and overflows SQLite's page cache.
PADDING = {
    "catalog": f"""{_NUMBERS} INSERT INTO documents (collection, id, source, revision, digest, content)
        SELECT collection, n, source, revision, randomblob(16), content
        FROM numbers, (SELECT * FROM documents WHERE id = 'returns')""",
    "conversations": f"""{_NUMBERS} INSERT INTO conversation_turns
        SELECT conversation, n, message, reply, NULL, created_at
        FROM numbers, (SELECT * FROM conversation_turns LIMIT 1)""",
}
CONTENT = {
    "catalog": "SELECT collection, id, source, content FROM documents ORDER BY 1, 2",
    "conversations": "SELECT conversation, position, message FROM conversation_turns ORDER BY 1, 2",
}


def start(name, folder, target=None):
    if name == "catalog":
        return EmbedService(folder, model=E5)
    assistant = folder / "shop.toml"
    assistant.write_text('name = "shop"\ncollection = "documents-0"')
    return Orchestrator(folder, target or f"127.0.0.1:{free_port()}", [assistant])


def wait_for_log(service, words):
    deadline = time.monotonic() + 60
    while words not in service.log:
        assert service.process.poll() is None, service.log
        assert time.monotonic() < deadline, service.log
        time.sleep(0.002)
    return time.monotonic()


def read_store(name, folder):
    """Its format, its tables' definitions and its content. From a copy, so that the service must recover."""
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(folder / name, Path(copy, name))
        with closing(sqlite3.connect(path_of(Path(copy), name))) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            queries = (
                f"SELECT * FROM {name}_format",
                "SELECT sql FROM sqlite_master ORDER BY 1",
                CONTENT[name],
            )
            return [connection.execute(query).fetchall() for query in queries]


def interrupt_migrations(name, folder, kills, seed):
    """A kill here is cheap: a service migrates before it loads anything else."""
    original, data, counts = folder / "original", folder / "data", Counter()
    with tarfile.open(FOLDER / "0.1.tar.gz") as archive:
        archive.extractall(original, filter="data")
    with closing(sqlite3.connect(path_of(original, name))) as connection:
        connection.executescript(PADDING[name])
    before = read_store(name, original)

    def migrate(folder):
        with start(name, folder) as service:
            began = wait_for_log(service, "migrating the")
            seconds = wait_for_log(service, "migrated the") - began
            while read_format(name, folder) == before[0]:
                time.sleep(0.01)
            service.kill()
        return seconds, read_store(name, folder)

    seconds, after = migrate(shutil.copytree(original, folder / "undisturbed"))
    assert after[2] == before[2], f"{name}: the migration changed the content"
    moments = random.Random(seed)
    for _ in range(kills):
        if not data.exists():
            shutil.copytree(original, data)
        with start(name, data) as service:
            wait_for_log(service, "migrating the")
            # A little past its end, to reach the commit and the checkpoint.
            time.sleep(moments.uniform(0, 1.3 * seconds))
            service.kill()
        found = read_store(name, data)
        assert found in (before, after), f"{name}: a migration is torn"
        counts[f"{name}: migration {'absent' if found == before else 'whole'}"] += 1
        if found == after:
            shutil.rmtree(data)
    if data.exists():
        assert migrate(data)[1] == after, f"{name}: an interrupted migration does not finish"
    return counts


def read_format(name, folder):
    with closing(connect_read_only(path_of(folder, name))) as connection:
        return connection.execute(f"SELECT * FROM {name}_format").fetchall()


def interrupt_writes(folder, kills, seed):
    documents = [DocumentWriter(f"documents-{number}", seed) for number in range(3)]
    conversations = [ConversationWriter(f"conversations-{number}", seed) for number in range(2)]
    moments, counts = random.Random(seed), Counter()
    for killed in range(kills + 1):
        with (
            ThreadPoolExecutor(len(documents + conversations)) as pool,
            start("catalog", folder) as embedder,
            start("conversations", folder, embedder.target) as orchestrator,
        ):
            groups = {
                "catalog": (embedder.wait_until_listening(), documents),
                "conversations": (orchestrator.wait_until_listening(), conversations),
            }
            if killed:
                for name, (service, writers) in groups.items():
                    counts.update(f"{name}: in flight, {writer.check(service)}" for writer in writers)
            if killed == kills:
                break
            running = [
                (name, pool.submit(writer.write_until_killed, service))
                for name, (service, writers) in groups.items()
                for writer in writers
            ]
            if not killed:
                # Or a short run on a busy machine could end with nothing acknowledged to check.
                eventually(lambda: any(writer.acknowledged for writer in documents))
                eventually(lambda: any(writer.acknowledged for writer in conversations))
            # The orchestrator first: without the other service it would mostly wait, not write.
            for service in (orchestrator, embedder):
                time.sleep(moments.uniform(0.1, 0.8))
                service.kill()
            for name, writing in running:
                counts.update(f"{name}: acknowledged {kind}" for kind in writing.result())
    return counts


def survive(folder, kills, seed=0):
    """Raises on the first fault, and otherwise returns counts."""
    in_migration = kills // 4
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(interrupt_migrations, name, folder / name, in_migration, seed) for name in CONTENT
        ]
        counts = sum((run.result() for run in runs), Counter())
    (folder / "writes").mkdir()
    return counts + interrupt_writes(folder / "writes", kills - in_migration, seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        counts = survive(Path(folder), arguments.kills, arguments.seed)
    seconds = time.monotonic() - began
    print(f"{arguments.kills} kills of each service in {seconds:.0f} s: nothing lost, nothing torn")
    for name, count in sorted(counts.items()):
        print(f"{count:6}  {name}")


if __name__ == "__main__":
    main()
