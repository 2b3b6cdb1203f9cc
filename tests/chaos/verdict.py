"""What the phones, the files and the database show after a storm."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from tests.chaos.apps import PEOPLE, REPEAT_NOTE, platform_of
from tests.chaos.files import FACT, TYPED_LINE, in_memory
from tests.chaos.guests import TOO_LATE
from tests.world import ANN, ANN_WX, APP

COLLEAGUES = [f"ou_{number}" for number in range(5)]
FAMILY = [ANN_WX, "bo@im.wechat", "cai@im.wechat"]
GROUP = "oc_household"  # A group chat on Feishu. Its words must stay there, as a person's stay with them.
EVERYONE = [ANN, *COLLEAGUES, *FAMILY, *PEOPLE, GROUP]
DATED = "（写于"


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
    memory_faults: list  # The facts that are not in the files once and in the journal once.
    rules_not_run_once: list
    daily_rule_is_on_time: bool
    saves: int  # By an editor.
    typed_lines_not_kept_once: list
    backups: int
    faulty_backups: list  # What each of them lacks.
    revokes: int
    leaks: list  # Words that reached a revoked guest, or another person's phone or prompt.
    written_twice: int = 0  # Our own doubles, which no platform excuses.
    acknowledged_unstored: int = 0  # On DingTalk, which does not deliver those again.
    # For each message that WeCom or DingTalk sent in vain, how long its connection lasted after that.
    seconds_before_loss: list = field(default_factory=list)
    accepted: Counter = field(default_factory=Counter)  # By platform, as are the rest.
    never_accepted: Counter = field(default_factory=Counter)
    held: Counter = field(default_factory=Counter)
    lost: Counter = field(default_factory=Counter)
    doubled: Counter = field(default_factory=Counter)
    repeated_with_note: Counter = field(default_factory=Counter)  # These copies do not count as doubled.
    given_up: Counter = field(default_factory=Counter)  # Not shown after two sends, and recorded as not confirmed.
    chats_out_of_order: Counter = field(default_factory=Counter)
    household: Counter = field(default_factory=Counter)  # How much of each kind of the household's work was checked.
    household_faults: list = field(default_factory=list)
    evidence: list = field(default_factory=list, repr=False)  # A line for each message behind the counts of faults.


def numbers_in(text):
    """Return the numbers of the storm's messages that the text holds words of."""
    # A text that the gateway has shortened may end within a number, which would then pass for another message's.
    whole_number = r"(?:ping-|pong-|tick-|task-|report-|item-|nag-|talk-|事实 )(\d++)(?!…|\\n\[Cut here)"
    return {int(number) for number in re.findall(whole_number, text)}


def judge(storm):
    world, sent, facts = storm.world, storm.sent, storm.facts
    count_runs = "SELECT body, (SELECT count(*) FROM runs WHERE rule = rules.id) FROM rules WHERE body GLOB 't*k-*'"
    runs = world.sql(count_runs)
    typed = in_memory(world.data, TYPED_LINE)
    daily_due = world.sql("SELECT next_due FROM rules WHERE body = '吃药'")
    verdict = Verdict(
        sent=len(sent),
        runs=sum(count for _, count in runs),
        memories=len(facts),
        cards=world.feishu.calls["card_create"],
        cards_left_streaming=sum(card.streaming for card in [*world.feishu.phone(), *storm.apps.fakes["wecom"].shown]),
        memory_faults=_memory_faults(world, facts),
        rules_not_run_once=[(body, count) for body, count in runs if count != 1],
        daily_rule_is_on_time=daily_due == [(storm.daily_due.timestamp() * 1000,)],
        saves=storm.editor.saves,
        typed_lines_not_kept_once=[number for number in range(storm.editor.saves) if typed[str(number)] != 1],
        backups=storm.backups.taken,
        faulty_backups=storm.backups.faulty,
        revokes=len(storm.guests.revokes),
        leaks=_leaks(storm),
    )
    arrival = dict(world.sql("SELECT key, id FROM inbox"))
    written = "\n".join(text for text, _ in storm.outbox.values())
    unconfirmed = "\n".join(text for text, state in storm.outbox.values() if state == "unconfirmed")
    verdict.acknowledged_unstored = len(storm.apps.fakes["dingtalk"].acknowledged_ids - set(arrival))
    verdict.seconds_before_loss = storm.apps.seconds_before_loss(arrival)
    for who in EVERYONE:
        platform, theirs = _platform(who), [key for key in sent if sent[key].who == who]
        accepted = [key for key in theirs if key in arrival]
        if platform == "feishu":  # It delivers again in an order of its own, so there arrival is what counts.
            accepted.sort(key=arrival.get)
        answers = [sent[key].answer for key in accepted]
        marks = [*answers, *filter(None, (sent[key].when_due for key in accepted))]
        phone = _phone(storm, who)
        shown = "\n".join(phone)
        # A dated message rightly comes after later answers. It counts as held, unless a clock jump gave it its date.
        not_held = "\n".join(text for text in phone if DATED not in text or text in storm.dated_by_a_jump)
        undated = "\n".join(text for text in phone if DATED not in text)
        places = [undated.find(answer) for answer in answers if answer in undated]

        verdict.written_twice += sum(written.count(mark) > 1 for mark in marks)
        verdict.accepted += {platform: len(accepted)}
        verdict.never_accepted += {platform: len(theirs) - len(accepted)}
        verdict.held += {platform: sum(mark in shown and mark not in not_held for mark in marks)}
        given_up = [mark for mark in marks if who in PEOPLE and mark not in shown and mark in unconfirmed]
        noted = "\n".join(text for text in phone if who in PEOPLE and text.startswith(REPEAT_NOTE))
        verdict.given_up += {platform: len(given_up)}
        verdict.lost += {platform: sum(mark not in shown for mark in marks) - len(given_up)}
        verdict.repeated_with_note += {platform: sum(mark in noted for mark in marks)}
        verdict.doubled += {platform: sum(shown.count(mark) - (mark in noted) > 1 for mark in marks)}
        verdict.chats_out_of_order += {platform: places != sorted(places)}
        verdict.evidence += [
            f"{who}: {mark} was written {written.count(mark)} times, and shown {shown.count(mark)} times"
            for mark in marks
            if written.count(mark) > 1 or shown.count(mark) != 1
        ]
        order = pairwise(answer for answer in answers if answer in undated)
        verdict.evidence += [f"{who}: {b} came before {a}" for a, b in order if undated.find(b) < undated.find(a)]
    return verdict


def _platform(who):
    if who in PEOPLE:
        return platform_of(who)
    return "wechat" if who in FAMILY else "feishu"


def _phone(storm, who):
    world = storm.world
    if who in PEOPLE:
        return [bubble.text for bubble in storm.apps.phone(who)]
    phone = world.wechat.phone(storm.tokens[who], who) if who in FAMILY else world.feishu.phone(APP, who)
    return [message.text for message in phone]


def _leaks(storm):
    world, authors = storm.world, storm.authors
    shown = ((who, number) for who in EVERYONE for number in numbers_in("\n".join(_phone(storm, who))))
    return [
        *(f"one prompt held these messages: {messages}" for messages in storm.mixed_prompts),
        *(f"{who} was shown message {number}" for who, number in shown if authors[number] != person_of(who)),
        *(f"{reply.chat_id} was answered too late" for reply in world.feishu.phone() if TOO_LATE in reply.text),
        *(f"memory has {words}" for words in in_memory(world.data, TOO_LATE).elements()),
    ]


def person_of(who):
    return ANN if who == ANN_WX else who


def _memory_faults(world, facts):
    in_files = in_memory(world.data, FACT)
    in_journal = Counter(line["text"].removeprefix("事实 ") for line in world.journal() if "事实" in line["text"])
    return [fact for fact in {*facts, *in_files, *in_journal} if not in_files[fact] == in_journal[fact] == 1]
