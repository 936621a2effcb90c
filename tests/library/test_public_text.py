import pytest
from hypothesis import given
from hypothesis import strategies as st

from glasslog.public_text import MAX_CHARS, public_text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Merge branch 'main' of https://u:p@git.test/a/b", "Merge branch 'main'"),
        ("Merge branch 'main' of github.com:acme/site into dev", "Merge branch 'main' into dev"),
        ("Merge branch 'main' of buildbox:site", "Merge branch 'main'"),
        ("Merge branches 'a' and 'b' of /home/dana/my site", "Merge branches 'a' and 'b'"),
        ("Revert \"Merge branch 'a' of ../site\"", "Revert \"Merge branch 'a'\""),
        ("Merge /srv/git/site", "Merge"),
        ("Thanks to <dana@example.test> for this", "Thanks to … for this"),
        ("From root@buildbox", "From …"),
        ("Ask 123@163.cn", "Ask …"),
        ("Clone git@host:acme/site.git now", "Clone … now"),
        ("Point at db.corp.internal:5432, then 10.0.0.7.", "Point at … then …"),
        ("See [docs](https://wiki.test/x)", "See …"),
        ("db.acme.se wiki.acme.rocks/page DB.ACME.COM 2001:db8::1", "… … … …"),
        ("Merge branch 'git.acme.it/main'", "Merge branch …"),
        ("dana@example.test", ""),
        ("Set API_KEY=abc and ghp_abcdefghijklmnop", "Set … and …"),
        ("a\x1b[31m\u202eb", "a[31mb"),
    ],
)
def test_private_words_are_left_out(text, shown):
    assert public_text(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "fix(nav)!: Update index.html, README.md and app.test.js",
        "Merge pull request #12 from acme/new-page",
        "Merge branch 'main' into dev",
        "Bump actions/checkout@v4 and react@18.2.0 to 1.2.3, thanks @dana",
        "Add 'Terms' of service",
        "Add ASP.NET, Socket.IO, Node.js/Deno and logo@2x.png, e.g. index.en.md",
        "Fix main.py:12 and .gitignore at 10:30",
        "<script>alert(1)</script> & こんにちは",
    ],
)
def test_ordinary_words_stay_as_they_are(text):
    assert public_text(text) == text


def test_the_sites_own_host_is_not_private():
    assert public_text("Move to example.com.", ["example.com"]) == "Move to example.com."


@given(
    before=st.integers(0, 800),
    form=st.sampled_from(["{}@example.test", "https://{}/x", "{}.internal", "token={}"]),
    secret=st.text("QZ", min_size=1, max_size=40),
)
def test_no_cut_leaves_part_of_a_private_word(before, form, secret):
    shown = public_text("a " * before + form.format(secret) + " end")
    assert not set(shown) & set("QZ")
    assert len(shown) <= MAX_CHARS
