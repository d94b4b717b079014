"""What is stored about users: conversations, summaries and unanswered questions."""
