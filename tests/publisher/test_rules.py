import pytest
from hypothesis import given
from hypothesis import strategies as st

from glasslog_publisher.rules import hold_for_content, kind_of

NOW = 1_800_000_000  # 2027-01-15 08:00 UTC


def reason(page, name="a.md"):
    hold = hold_for_content(kind_of(name), page if isinstance(page, bytes) else page.encode(), NOW)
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
        (yaml("date: Fri Jan 15 2027 03:00:00 GMT-0800 (Pacific Time)"), "2027-01-15 11:00 UTC"),
        (yaml("date: 2027-01-15 03:00 PST"), "2027-01-15 15:00 UTC"),
        (yaml("date: 9999-12-31T23:59:59.999999"), "in the future"),
        (yaml("date: 10:" + "1" * 40), "not a date"),
        pytest.param("+++\na = " + "1" * 5000 + "\n+++", "cannot be parsed", id="long number"),
        ("---yaml\ndraft: true\n---", "more than `---` on its opening line"),
        ('{"title": "x", "draft": true}\nBody', "is a draft"),
        ("\ufeff\ufeff" + yaml("draft: true"), "is a draft"),
        ("#+title: x\n#+DRAFT: true\n", "is a draft"),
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


@given(
    st.sampled_from(
        ["---\ndate: {}\n---", "+++\ndate = {}\n+++", '{{"date": {}}}', "---\n{}\n---"]
    ),
    st.text("0123456789:-+./ TZPMUC\\u\"'[]{{}}&*!\n") | st.text(),
)
def test_no_page_makes_the_rules_fail(form, text):
    assert reason(form.format(text)) != ""


def test_any_file_can_declare_itself_a_draft_but_only_pages_must_parse():
    assert reason(yaml("draft: true"), "notes.txt") == "is a draft"
    assert reason("--- a/file\n+++ b/file\n", "fix.patch") is None
    assert reason(yaml("draft: true"), "data.yaml") is None
    assert reason('{"draft": true}', "data.json") is None
    assert reason("<p>café</p>".encode("latin-1"), "old.html") is None


def test_a_draft_is_not_released_by_its_date():
    assert (
        hold_for_content("markdown", yaml("date: 2099-01-01\ndraft: 1").encode(), NOW).until is None
    )
