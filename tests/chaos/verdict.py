"""What the phones, the files and the database show after a storm."""

import re
from collections import Counter
from dataclasses import dataclass, field

from tests.world import ANN, ANN_WX, APP

COLLEAGUES = [f"ou_{number}" for number in range(5)]
FAMILY = [ANN_WX, "bo@im.wechat", "cai@im.wechat"]
_WAS_HELD = "（写于"


@dataclass(frozen=True)
class Sent:
    """Who sent a message, and what must then appear on their phone."""

    who: str
    answer: str
    when_due: str = ""  # If it makes a rule.


@dataclass
class Verdict:
    sent: int
    runs: int
    memories: int
    cards: int
    cards_left_streaming: int
    memory_faults: int
    rules_not_run_once: int
    written_twice: int = 0  # Our own doubles, which no platform excuses.
    never_accepted: Counter = field(default_factory=Counter)  # By platform, as are the rest.
    held: Counter = field(default_factory=Counter)
    lost: Counter = field(default_factory=Counter)
    doubled: Counter = field(default_factory=Counter)
    chats_out_of_order: Counter = field(default_factory=Counter)


def judge(world, sent, facts, tokens):
    runs = [count for (count,) in world.sql("SELECT (SELECT count(*) FROM runs WHERE rule = rules.id) FROM rules")]
    verdict = Verdict(
        sent=len(sent),
        runs=sum(runs),
        memories=len(facts),
        cards=world.feishu.calls["card_create"],
        cards_left_streaming=sum(message.streaming for message in world.feishu.phone()),
        memory_faults=_memory_faults(world, facts),
        rules_not_run_once=sum(count != 1 for count in runs),
    )
    arrival = dict(world.sql("SELECT key, id FROM inbox"))
    written = "\n".join(text for (text,) in world.sql("SELECT text FROM outbox"))
    for who in (ANN, *COLLEAGUES, *FAMILY):
        platform, theirs = "wechat" if who in FAMILY else "feishu", [key for key in sent if sent[key].who == who]
        accepted = [key for key in theirs if key in arrival]
        if platform == "feishu":  # It delivers again in an order of its own, so there arrival is what counts.
            accepted.sort(key=arrival.get)
        answers = [sent[key].answer for key in accepted]
        marks = [*answers, *filter(None, (sent[key].when_due for key in accepted))]
        phone = world.wechat.phone(tokens[who], who) if who in FAMILY else world.feishu.phone(APP, who)
        shown = "\n".join(each.text for each in phone)
        # What a platform refused is held, says when it was written, and rightly comes after later answers.
        prompt = "\n".join(each.text for each in phone if _WAS_HELD not in each.text)
        places = [prompt.find(answer) for answer in answers if answer in prompt]

        verdict.written_twice += sum(written.count(mark) > 1 for mark in marks)
        verdict.never_accepted += {platform: len(theirs) - len(accepted)}
        verdict.held += {platform: sum(mark in shown and mark not in prompt for mark in marks)}
        verdict.lost += {platform: sum(mark not in shown for mark in marks)}
        verdict.doubled += {platform: sum(shown.count(mark) > 1 for mark in marks)}
        verdict.chats_out_of_order += {platform: places != sorted(places)}
    return verdict


def _memory_faults(world, facts):
    files = (world.data / "memory").rglob("*.md")
    in_files = Counter(fact for file in files for fact in re.findall(r"- 事实 (\d+) ", file.read_text("utf-8")))
    in_journal = Counter(line["text"].removeprefix("事实 ") for line in world.journal())
    return sum(not in_files[fact] == in_journal[fact] == 1 for fact in {*facts, *in_files, *in_journal})
