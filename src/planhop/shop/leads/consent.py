"""Consent to marketing: a plain yes to a plain question, and nothing else."""

from datetime import datetime

from planhop.core.record import Record


class Consent(Record):
    """No store subscribes without one."""

    question: str
    reply: str
    at: datetime

    def __str__(self) -> str:
        return f'Asked in chat "{self.question}", they replied "{self.reply}" at {self.at.isoformat()}'
