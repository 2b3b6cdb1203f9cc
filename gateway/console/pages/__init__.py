"""The console's pages. A module that is listed here is served, behind the guard."""

from gateway.console import api
from gateway.console.pages import chat, conversations, overview, session, setup

ROUTES = [
    *api.ROUTES,
    session.routes,
    overview.routes,
    setup.routes,
    chat.routes,
    conversations.routes,
]
