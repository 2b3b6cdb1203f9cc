"""How long the gateway waits. These are injected, like the clock, so that a test can shorten a wait."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Timings:
    """All times are in seconds."""

    # At shutdown, and together under the ten seconds that Docker allows. What is cut off resumes at the next start.
    turn_grace: float = 3
    delivery_grace: float = 2

    caption_wait: float = 2  # For the question that may follow a file.
    first_retry_wait: float = 0.5  # After a turn or a delivery crashes. Each further wait is twice as long.
    max_send_wait: float = 65  # A message that must wait longer lets its chat's later messages go first.
    settings_grace: float = 2  # Before refused settings are reported. An editor may save them in two steps.
    first_pruning_wait: float = 5 * 60
    scrub_interval: float = 5 * 60
    rule_timeout: float = 10 * 60
    source_timeout: float = 30  # For fetching one page, feed, calendar or forecast.
    import_poll_interval: float = 1  # While a platform makes a document.

    first_index_wait: float = 10  # After the start, so that starting stays quick.
    index_interval: float = 300
    index_wait: float = 5  # How long a search indexes before it answers from what it has.
    unasked_wait: float = 1  # Likewise, for unasked recall.
    unasked_limit: float = 6  # How long a turn waits for unasked recall in all, as while a purge rewrites the index.
    embed_wait: float = 3  # For a query's vector.
    embed_retry_wait: float = 60

    video_poll_interval: float = 5
    video_timeout: float = 20 * 60  # A whole turn has half an hour.
    # Progress notices are rare, since a channel may allow only ten messages for each of the user's.
    first_progress_notice: float = 30
    progress_notice_interval: float = 300

    # How many messages of one sender may wait for an answer. It is for each sender, so that one person's flood shuts
    # nobody else out of a group chat.
    max_waiting_messages: int = 100

    # A channel's own timings, by platform name. A channel that is not listed uses its defaults.
    channels: Mapping[str, Any] = field(default_factory=dict)


DEFAULT_TIMINGS = Timings()
