"""Captions from an OpenAI-compatible model. It is sent what visitors can read, and no more."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import requests
import structlog
from redis import RedisError

from glasslog.config import LanguageModel
from glasslog.steps import captions
from glasslog.steps.narration import Caption, Step
from glasslog_narrator.narrator import SiteNarrator

_TIMEOUT_SECONDS = 15
_INSTRUCTION = (
    "These are the latest steps of an AI agent that tends a website, oldest first. Say what it is "
    f"doing in at most {captions.MAX_WORDS} plain words, starting with a verb in -ing. Say nothing "
    "that the steps do not show. Answer with the caption alone."
)

log = structlog.get_logger()


def due_captions(model: LanguageModel, narrator: SiteNarrator) -> Iterator[Callable[[], None]]:
    """The calls to make now. They are slow, so the caller runs them aside."""
    cache = narrator.cache
    if not cache.is_watched() or not (narration := cache.narration()):
        return
    written = cache.captions()
    for name, agent in narration.agents.items():
        run = narration.current_run(name, time.time())
        steps = [step for step in agent.steps if run and step.run == run.id]
        last = written.get(name)
        is_news = steps and not (last and (last.run, last.n) == (steps[-1].run, steps[-1].n))
        if is_news and cache.caption_pause(name).set():
            yield partial(_write, model, narrator, steps, narrator.reader.view().state.disclosure)


def _write(
    model: LanguageModel, narrator: SiteNarrator, steps: list[Step], disclosure: str | None
) -> None:
    shown = [step.shown(disclosure) for step in steps]
    newest = steps[-1]
    try:
        answer = _ask(model, "\n".join(f"{step['tool']}: {step['target']}" for step in shown))
        first_line = answer.strip().partition("\n")[0].strip(" \"'`*.")
        if text := captions.from_prose(first_line, narrator.reader.site.hosts):
            caption = Caption(text=text, run=newest.run, n=newest.n, disclosure=disclosure)
            narrator.cache.set_caption(newest.agent, caption)
    except (OSError, RedisError, ValueError, LookupError, TypeError, AttributeError) as error:
        # Only the kind of error: an HTTP library's message can repeat the key.
        status = getattr(getattr(error, "response", None), "status_code", None)
        log.warning(
            "the model gave no caption; check [model]",
            site=narrator.reader.name,
            error=f"HTTP {status}" if status else type(error).__name__,
        )


def _ask(model: LanguageModel, steps: str) -> str:
    key = model.api_key.get_secret_value() if model.api_key else None
    messages = [{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": steps}]
    answer = requests.post(
        f"{model.url.rstrip('/')}/chat/completions",
        json={"model": model.name, "messages": messages},
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=_TIMEOUT_SECONDS,
    )
    answer.raise_for_status()
    text: str = answer.json()["choices"][0]["message"]["content"]
    return text
