import pytest

from glasslog_publisher.rules import hold_for_content

NOW = 1_800_000_000  # 2027-01-15 08:00 UTC


def reason(page, name="a.md"):
    hold = hold_for_content(name, page if isinstance(page, bytes) else page.encode(), NOW)
    return hold and hold.reason


def yaml(fields):
    return f"---\n{fields}\n---\nBody\n"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        *((yaml(f"draft: {yes}"), "is a draft") for yes in ("true", "True", "yes", '"true"', 1)),
        (yaml("Draft: true # for now"), "is a draft"),
        (yaml("draft: true\ndraft: false"), "is a draft"),
        (yaml("a: &x true\ndraft: *x"), "is a draft"),
        (yaml("draft: maybe"), "not true or false"),
        (yaml("published: false"), "published: false"),
        ("\ufeff" + yaml("draft: true").replace("\n", "\r\n"), "is a draft"),
        (yaml("draft: true").replace("\n", "\r"), "is a draft"),
        ("\n  \n--- \ndraft: true\n---", "is a draft"),
        ("+++\ndraft = true\n+++\n", "is a draft"),
        ('{\n"draft": true\n}\nBody', "is a draft"),
        (yaml("date: 2027-01-16"), "in the future, 2027-01-16 00:00 UTC"),
        (yaml("date: 2027-01-15 07:00:00 -0500"), "in the future, 2027-01-15 12:00 UTC"),
        (yaml("publishDate: 2030-01-01T00:00:00Z\ndate: 2020-01-01"), "in the future"),
        (yaml("pubDate: Jul 08 2099"), "in the future"),
        (yaml("date: 01/02/2027"), "in the future, 2027-02-01"),
        ("+++\ndate = 2099-01-01T10:00:00+02:00\n+++\n", "in the future, 2099-01-01 08:00"),
        (yaml("date: soon"), "not a date"),
        (yaml("date: 2026-13-45"), "not a date"),
        (yaml("title: a: b"), "cannot be parsed: mapping values are not allowed"),
        ("+++\ndraft = \n+++\n", "cannot be parsed"),
        ("---\ndraft: true\nBody", "is never closed"),
        (yaml("draft:true"), "not a set of `key: value` lines"),
        (yaml("base: &b {draft: true}\n<<: *b"), "merges keys"),
        pytest.param(yaml("a: " + "[" * 100_000), "nest", id="very deep YAML"),
        pytest.param(yaml("a: " + "[" * 65 + "]" * 65), "nested too deeply", id="deep YAML"),
        pytest.param("+++\na = " + "[" * 100_000 + "\n+++", "nested too deeply", id="deep TOML"),
        pytest.param(yaml("a: " + "x" * 200_000), "is longer than", id="long"),
        (yaml("draft: true").encode("utf-16"), "not UTF-8"),
        ("café".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_page_is_held_with_its_reason(page, expected):
    assert expected in reason(page)


@pytest.mark.parametrize(
    "page",
    [
        "",
        "# Title\n\n---\ndraft: true\n---\n",
        "---\n---\nBody",
        yaml("draft: false\npublished: true\ndate:"),
        yaml("date: 2027-01-15"),
        yaml("date: 2027-01-15T16:00:00+09:00"),
        yaml("date: 2026-12-01\npublished: 2020-01-01"),
        yaml("params:\n  draft: true\ntag: !custom x"),
        "+++\ndraft = false\ndate = 2020-01-01\n+++\n",
        "{{< shortcode >}}",
    ],
)
def test_an_ordinary_page_is_not_held(page):
    assert reason(page) is None


def test_only_pages_have_front_matter():
    assert reason("---\nkey: value\n", "data.yaml") is None
    assert reason("<p>café</p>".encode("latin-1"), "old.html") is None


def test_a_draft_is_not_released_by_its_date():
    assert hold_for_content("a.md", yaml("date: 2099-01-01\ndraft: 1").encode(), NOW).until is None
