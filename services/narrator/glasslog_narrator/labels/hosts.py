"""Which hosts have a label, and which are public documentation."""

import re
from collections.abc import Mapping
from fnmatch import translate

READING_THE_REPO = "reading the repo"

_LABELS = {
    "checking search data": """
        dataforseo.com *.dataforseo.com serpapi.com *.serpapi.com semrush.com *.semrush.com
        ahrefs.com *.ahrefs.com
    """,
    "thinking": """
        openrouter.ai *.openrouter.ai api.anthropic.com api.openai.com *.api.openai.com api.x.ai
        *.api.x.ai generativelanguage.googleapis.com *aiplatform.googleapis.com
        bedrock*.amazonaws.com bedrock*.api.aws *.openai.azure.com *.ai.azure.com
        *.cognitiveservices.azure.com *.api.cognitive.microsoft.com
    """,
    "posting an update": "api.x.com api.twitter.com",
    READING_THE_REPO: "api.github.com raw.githubusercontent.com raw.github.com codeload.github.com",
}
_DOCUMENTATION = """
    11ty.dev caniuse.com code.claude.com css-tricks.com developer.chrome.com developer.mozilla.org
    developers.cloudflare.com developers.google.com docs.anthropic.com docs.astro.build
    docs.aws.amazon.com docs.djangoproject.com docs.docker.com docs.gitea.com docs.github.com
    docs.netlify.com docs.npmjs.com docs.python.org docs.rs doc.rust-lang.org docusaurus.io
    en.wikipedia.org eslint.org gatsbyjs.com getbootstrap.com getzola.org git-scm.com go.dev
    gohugo.io html.spec.whatwg.org jekyllrb.com kubernetes.io learn.microsoft.com mkdocs.org
    nextjs.org nodejs.org npmjs.com nuxt.com pkg.go.dev playwright.dev prettier.io pypi.org
    react.dev rfc-editor.org schema.org sitemaps.org stackoverflow.com svelte.dev tailwindcss.com
    typescriptlang.org vite.dev vitejs.dev vitepress.dev vuejs.org w3.org web.dev
"""
DOCUMENTATION = {f"{www}{host}" for host in _DOCUMENTATION.split() for www in ("", "www.")}


class HostLabels:
    def __init__(self, own: Mapping[str, str]) -> None:
        """The site's own labels come first, the most exact of them foremost."""
        patterns = sorted(own.items(), key=lambda item: ("*" in item[0], -len(item[0])))
        patterns += [(host, label) for label, hosts in _LABELS.items() for host in hosts.split()]
        self._labels = [label for _, label in patterns]
        groups = (f"(?P<n{n}>{translate(host)})" for n, (host, _) in enumerate(patterns))
        self._pattern = re.compile("|".join(groups))

    def of(self, host: str) -> str | None:
        found = self._pattern.match(host) if len(host) <= 253 else None
        return self._labels[int(found.lastgroup[1:])] if found and found.lastgroup else None
