"""Korean and English text as words, terms and passages."""
