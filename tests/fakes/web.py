"""Pages, feeds and the three search services, on loopback. `[web] allow = ["127.0.0.1"]` lets the owner reach it."""

import inspect
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime
from xml.sax.saxutils import escape

from aiohttp import web

SEARCH_KEY = "made-up-search-key"
_PERIODS = (None, "day", "week", "month", "year")


@dataclass
class Post:
    """An item of a feed, or a search's hit."""

    title: str
    summary: str = ""
    link: str = ""
    at: datetime | None = None


class FakeWeb:
    def __init__(self, tls=None):
        self.requests = []
        self.hits = []  # What every search finds.
        self.searches = []  # As (query, period), in the service's own words.
        self.search_status = 200
        self._tls = tls
        self._routes = {"/bocha/web-search": self._bocha, "/tavily/search": self._tavily}
        self._routes["/searxng/search"] = self._searxng

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._serve, handler_cancellation=True), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def visited(self):
        return [request.path_qs for request in self.requests]

    # Each of these sets what a path answers from now on, and returns its URL.

    def route(self, path, handler):
        self._routes[path] = handler
        return self.url + path

    def file(self, path, body, content_type="text/plain; charset=utf-8", status=200, headers=()):
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": content_type, **dict(headers)}
        return self.route(path, lambda _: web.Response(body=body, status=status, headers=headers))

    def redirect(self, path, to):
        return self.file(path, "", status=302, headers={"Location": to})

    def page(self, path, html, title="页面"):
        page = f'<html><head><meta charset="utf-8"><title>{title}</title></head><body><article>{html}</article></body>'
        return self.file(path, page, "text/html")

    def feed(self, path, posts, title="订阅源", encoding="utf-8"):
        """RSS. `posts` are Posts or bare titles, newest first."""
        items = "".join(self._item(Post(post) if isinstance(post, str) else post) for post in posts)
        rss = f'<rss version="2.0"><channel><title>{escape(title)}</title>{items}</channel></rss>'
        return self.file(path, f'<?xml version="1.0" encoding="{encoding}"?>{rss}'.encode(encoding), "text/xml")

    def search_settings(self, provider="bocha"):
        """The table for `[web.search]`."""
        key = {} if provider == "searxng" else {"api_key": SEARCH_KEY}
        return {"provider": provider, "base_url": f"{self.url}/{provider}", **key}

    def _link(self, post):
        return post.link or f"{self.url}/posts/{post.title.encode().hex()}"

    def _item(self, post):
        fields = {"title": post.title, "link": self._link(post), "description": post.summary}
        fields["pubDate"] = post.at and format_datetime(post.at)
        return "<item>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in fields.items() if text) + "</item>"

    async def _serve(self, request):
        self.requests.append(request)
        if request.path not in self._routes:
            return web.Response(status=404)
        response = self._routes[request.path](request)
        return await response if inspect.isawaitable(response) else response

    async def _posted(self, request):
        if request.method != "POST" or request.content_type != "application/json":
            raise web.HTTPBadRequest
        if request.headers.get("Authorization") != f"Bearer {SEARCH_KEY}":
            raise web.HTTPUnauthorized
        return await request.json()

    def _found(self, query, period, periods, answer):
        if not query or period not in periods:
            raise web.HTTPBadRequest
        self.searches.append((query, period))
        return web.json_response(answer if self.search_status == 200 else {}, status=self.search_status)

    async def _bocha(self, request):
        body = await self._posted(request)
        pages = [
            {"id": None, "name": hit.title, "url": self._link(hit), "snippet": hit.summary[:5]}
            | {"datePublished": hit.at and hit.at.isoformat()}
            | ({"summary": hit.summary} if body.get("summary") else {})
            for hit in self.hits[: body.get("count", 10)]
        ]
        answer = {"code": 200, "msg": None, "data": {"_type": "SearchResponse", "webPages": {"value": pages}}}
        periods = (None, "noLimit", "oneDay", "oneWeek", "oneMonth", "oneYear")
        return self._found(body.get("query"), body.get("freshness"), periods, answer)

    async def _tavily(self, request):
        body = await self._posted(request)
        answer = {"query": body.get("query"), "results": self._results()[: body.get("max_results", 5)]}
        return self._found(body.get("query"), body.get("time_range"), _PERIODS, answer)

    def _searxng(self, request):
        if request.query.get("format") != "json":
            return web.Response(text="<html></html>", content_type="text/html")
        answer = {"query": request.query.get("q"), "results": self._results()}
        return self._found(request.query.get("q"), request.query.get("time_range"), _PERIODS, answer)

    def _results(self):
        return [{"title": hit.title, "url": self._link(hit), "content": hit.summary, "score": 1} for hit in self.hits]
