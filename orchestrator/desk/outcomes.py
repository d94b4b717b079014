"""What a reply means to the support team."""

from orchestrator.reply import Reply


def is_alert(reply: Reply) -> bool:
    return reply.reason == "emergency"


def is_hand_over(reply: Reply) -> bool:
    return reply.action == "contact_support" and not is_alert(reply) and not reply.off_topic


def is_answered(reply: Reply) -> bool:
    return reply.reason in ("answered", "quoted")
