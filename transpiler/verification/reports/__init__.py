"""Renders verdicts as report files for people and for CI."""

from .pages import Page, render_html_page, render_junit_xml

__all__ = ["Page", "render_html_page", "render_junit_xml"]
