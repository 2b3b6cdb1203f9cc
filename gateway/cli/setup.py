"""`homing setup`: choose a provider, test its key and pick a model."""

import os
import unicodedata
from collections.abc import Sequence

from pydantic import ValidationError

from gateway.cli.common import ask, home_for_command, show
from gateway.errors import Refused, explain
from gateway.home import Home
from gateway.models.interface import Failure, Message, ModelError, Request
from gateway.models.presets import PRESETS, Preset
from gateway.models.providers import resolve
from gateway.models.settings import ProviderSettings
from gateway.settings.file import Document, table
from gateway.settings.schema import Settings

_LONGEST_LIST = 30


async def setup() -> None:
    """Connect a model: choose a provider, test the key, and pick a model from its list."""
    async with home_for_command() as home:
        await connect_model(home)


async def connect_model(home: Home) -> None:
    """Ask until a model has really answered, and only then save."""
    words = home.words
    while True:
        try:
            provider, entered = await _ask_provider(home)
            trial = _with_provider(home.settings, provider, entered)
            model = f"{provider}/{await _ask_model(home, trial, provider)}"
            show(words("setup.testing", model=model))
            request = Request("Answer in one word.", (Message("user", "Hello"),))
            await (await home.models.model(trial, model)).complete(request, lambda _: None)
            break
        except ModelError as error:
            show(words(f"models.{error.failure}", model=error.model, detail=error.detail) + "\n")
        except _TryAgain as mistake:
            show(explain(mistake, words) + "\n")

    def save(document: Document) -> None:
        document["model"] = model
        table(document, "providers", provider).update(entered)

    await home.edit_settings(save)
    show(words("setup.saved", model=model, file=home.paths.settings))


class _TryAgain(Refused):
    pass


async def _ask_provider(home: Home) -> tuple[str, dict[str, str]]:
    """The provider's name, and the keys to set in its table."""
    words, presets = home.words, list(PRESETS.values())
    labels = [*(preset.label for preset in presets), words("setup.other")]
    answer = await _choose(labels, words("setup.which_provider"))
    if answer == labels[-1]:
        url = await ask(words("setup.url"))
        key = await ask(words("setup.optional_key"), secret=True)
        return "custom", {"base_url": url.rstrip("/").removesuffix("/chat/completions"), "api_key": key or "none"}
    if not (preset := next((each for each in presets if answer.lower() in (each.name, each.label.lower())), None)):
        raise _TryAgain("setup.not_a_choice", last=len(labels))
    if preset.needs_key:
        return preset.name, {"api_key": await _ask_key(home, preset)}
    return preset.name, {"base_url": await ask(words("setup.local_url", url=preset.base_url)) or preset.base_url}


async def _ask_key(home: Home, preset: Preset) -> str:
    variable = preset.key_variable
    if variable and (key := os.environ.get(variable)):
        return await ask(home.words("setup.key_or_variable", variable=variable), secret=True) or key
    return await ask(home.words("setup.key", provider=preset.label), secret=True)


def _with_provider(settings: Settings, name: str, entered: dict[str, str]) -> Settings:
    known = settings.providers.get(name, ProviderSettings()).model_dump(exclude_unset=True)
    try:
        provider = ProviderSettings.model_validate(known | entered)
    except ValidationError as error:
        raise _TryAgain(f"setup.bad_{error.errors()[0]['loc'][0]}") from None
    return settings.model_copy(update={"providers": {name: provider}})


async def _ask_model(home: Home, settings: Settings, provider: str) -> str:
    words = home.words
    try:
        names = await home.models.list_models(resolve(settings, provider))
    except ModelError as error:
        if error.failure != Failure.UNKNOWN_MODEL:  # That one means only that it offers no list.
            raise
        names = []
    while len(names) > _LONGEST_LIST:
        part = (await ask(words("setup.narrow", count=len(names)))).lower()
        names = [name for name in names if part == name.lower()] or [name for name in names if part in name.lower()]
    answer = await _choose(names, words("setup.which_model" if names else "setup.type_model"))
    if len(answer.split()) != 1:
        raise _TryAgain("setup.bad_model")
    return answer


async def _choose(options: Sequence[str], question: str) -> str:
    """The option of that number, or else what was typed. A bare Enter takes the first."""
    for number, option in enumerate(options, 1):
        show(f"{number:>3}. {option}")
    answer = unicodedata.normalize("NFKC", await ask(question))
    return {"": options[0] if options else "", **{str(n): option for n, option in enumerate(options, 1)}}.get(
        answer, answer
    )
