"""The HTML page and the JUnit file hold users' text as text."""

import re
from xml.etree import ElementTree

from clport.verification.reports.pages import Page, render_html_page, render_junit_xml
from clport.verification.results import KernelResult, Slice, Verdict

HOSTILE = '<script>"&\0\x1b'
PLANE = Slice("from out(0, 0).r", ((0, 1), (float("nan"), 2)), ((0, 3), (float("inf"), 2)))
KERNELS = (
    KernelResult("good", Verdict.VERIFIED, "fine"),
    KernelResult("bad", Verdict.FAILED, HOSTILE, slice=PLANE, command="clport verify out"),
    KernelResult("unsure", Verdict.UNVERIFIED, "idle", snippet=HOSTILE),
)
PAGES = [
    Page(HOSTILE, "lowered", KERNELS, (), "old <b>\n", "new <b>\n"),
    Page("broken.cl", "error", diagnostics=(HOSTILE,)),
]


def test_the_page_is_self_contained():
    page = render_html_page(PAGES)
    assert "<script" not in page
    assert '<span class="added">+new &lt;b&gt;</span>' in page
    addresses = re.findall(r'(?:src|href)="([^"]*)', page)
    assert [address[:14] for address in addresses if not address.startswith("#")] == ["data:image/png"] * 3


def test_junit_counts_each_verdict():
    root = ElementTree.fromstring(render_junit_xml(PAGES))
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert root.find(".//testcase[@name='bad']/failure").get("message").startswith('<script>"&')
