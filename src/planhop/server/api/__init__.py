"""planhop's own routes."""

from planhop.server.api import (
    citations,
    documents,
    exports,
    grids,
    rows,
    runs,
    scope,
    shoppers,
    sign_in,
    sources,
    staff,
    status,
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
    status.router,
    citations.router,
    scope.router,
    sign_in.router,
)
