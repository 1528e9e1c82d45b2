"""planhop's own routes."""

from planhop.server.api import (
    citations,
    conversations,
    documents,
    exports,
    grids,
    report,
    rows,
    runs,
    scope,
    selling,
    shoppers,
    sign_in,
    sources,
    staff,
    status,
    teaching,
)

ROUTERS = (
    runs.router,
    shoppers.router,
    documents.router,
    rows.router,
    grids.router,
    exports.router,
    sources.router,
    staff.router,
    teaching.router,
    conversations.router,
    report.router,
    status.router,
    citations.router,
    scope.router,
    sign_in.router,
    selling.router,
)
