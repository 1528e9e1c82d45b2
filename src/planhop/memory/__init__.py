"""Conversations, facts, learned plans and the nearest-example index."""

from planhop.memory.conversations import Conversation, Conversations, Turn
from planhop.memory.facts import Fact, Facts
from planhop.memory.nearest import NearestExamples
from planhop.memory.plans import LearnedPlan, LearnedPlans
from planhop.memory.sql import SqlMemory
from planhop.memory.store import Memory

__all__ = [
    "Conversation",
    "Conversations",
    "Fact",
    "Facts",
    "LearnedPlan",
    "LearnedPlans",
    "Memory",
    "NearestExamples",
    "SqlMemory",
    "Turn",
]
