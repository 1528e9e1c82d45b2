"""planhop's own routes."""

from planhop.server.api import documents, rows, runs, shoppers, staff, status

ROUTERS = (runs.router, shoppers.router, documents.router, rows.router, staff.router, status.router)
