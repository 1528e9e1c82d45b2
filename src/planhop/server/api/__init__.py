"""planhop's own routes."""

from planhop.server.api import documents, rows, runs, shoppers, sources, staff, status

ROUTERS = (
    runs.router,
    shoppers.router,
    documents.router,
    rows.router,
    sources.router,
    staff.router,
    status.router,
)
