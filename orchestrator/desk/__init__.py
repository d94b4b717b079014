"""What operators do between turns: knowledge, unanswered questions, review, the webhook and spending."""
