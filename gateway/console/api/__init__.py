"""The JSON API under /api/v1, and /metrics."""

from gateway.console.api import memory, messages, metrics, rules, status
from gateway.console.api.endpoints import served

ROUTES = [served([*memory.api, *rules.api, *messages.api, *status.api]), metrics.routes]
