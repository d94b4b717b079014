"""The commands. To add one, write its module and give it a line here.

Each line names the function that declares the command's arguments and sets `run`, and gives its summary.
Only the chosen command's module is imported, so that `chaja --help` is instant.
"""

COMMANDS = {
    "demo": ("demo.declare", "see search, ranking and chat at work on bundled examples"),
    "serve": ("serve.declare", "run the embedding service and the orchestrator"),
    "index": ("index.declare", "sync files and folders into a collection"),
    "collections": ("collections.declare_show", "list the collections, or one's sources or keys"),
    "drop": ("collections.declare_drop", "delete a collection, or one source's documents"),
    "update-metadata": ("collections.declare_update", "change documents' metadata, embedding nothing"),
    "search": ("search.declare_search", "find the documents that best answer a query"),
    "rank": ("search.declare_rank", "order the items of a file by a query, storing nothing"),
    "suggest": ("search.declare_suggest", "complete a half-typed query from a collection's words"),
    "chat": ("chat.declare_chat", "talk to an assistant"),
    "unanswered": ("chat.declare_unanswered", "list the questions that found no answer"),
    "enrich": ("claude.declare_enrich", "have Claude write phrasings for a collection's documents"),
    "eval": ("evaluate.declare", "score search, or an assistant's answers, on your own questions"),
    "compare": ("compare.declare", "compare the cost of three ways to give Claude a policy"),
    "backup": ("data.declare_backup", "copy the stored data while the services run, and verify the copy"),
    "move-to-postgres": ("data.declare_move", "copy documents and conversations from SQLite to PostgreSQL"),
    "check-claude": ("claude.declare_check", "make one real Claude call for each agent of an assistant"),
    "check-model": ("check_model.declare", "compare the fast engine with sentence-transformers"),
}
