"""Who writes a reply: the persona, the specialist, or fixed texts and quotes when there is no Claude."""
