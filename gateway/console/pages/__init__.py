"""The console's pages. A module that is listed here is served, behind the guard."""

from gateway.console.pages import session

ROUTES = [
    session.routes,
]
