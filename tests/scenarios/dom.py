"""Parses the HTML on stdin into its title, its tags, and the texts of the elements of each class."""
import collections
import html.parser
import sys

tags, elements = [], collections.defaultdict(list)


class Parser(html.parser.HTMLParser):
    open_texts = []

    def handle_starttag(self, tag, attrs):
        tags.append(tag)
        if tag not in ("meta", "input"):
            self.open_texts.append([])
            for name in dict(attrs).get("class", tag).split():
                elements[name].append(self.open_texts[-1])

    def handle_endtag(self, tag):
        self.open_texts.pop()

    def handle_data(self, data):
        for text in self.open_texts:
            text.append(data)


Parser().feed(sys.stdin.buffer.read().decode())
texts = {name: ["".join(text) for text in found] for name, found in elements.items()}
title = texts["title"][0]
