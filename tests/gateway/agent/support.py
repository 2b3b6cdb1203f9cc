import io

from PIL import Image

from tests.fakes.model import Answer, echo
from tests.fakes.phones import FeishuPhone
from tests.world import ANN, APP, until

FILLER = "闲" * 500


def is_summary(call):
    return call.system.startswith("Summarise")


def summaries(world):
    return [call for call in world.model.calls if is_summary(call)]


def summarising(summary="- 之前聊过天", otherwise=echo):
    """A script that answers each call for a summary with this text, Answer or script."""

    def script(call):
        if not is_summary(call):
            return otherwise(call)
        return summary(call) if callable(summary) else Answer(summary) if isinstance(summary, str) else summary

    return script


def parrot(call):
    """The worst summary there is: it leaves out nothing that it was shown."""
    return Answer("\n".join(line[:60] for line in call.user.splitlines() if FILLER not in line))


async def chat_until_compacted(world):
    before = len(summaries(world))
    for _ in range(20):
        await world.ask(FILLER)
        if len(summaries(world)) > before:
            return
    raise AssertionError("it was never compacted")


def picture():
    Image.new("RGB", (40, 40), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


async def ask_with(world, text, *, file=None):
    """Like `world.ask`, with a picture or else that file."""
    phone, before = FeishuPhone(world.feishu, APP, ANN), len(world.shown())
    sent = await (phone.send_file("a.txt", file.encode()) if file else phone.send_picture(picture()))
    await until(lambda: world.sql("SELECT 1 FROM inbox WHERE key = ?", sent))
    await world.ask(text)
    return "\n".join(world.shown()[before:])


def pictures_in(call):
    return len(call.images)
