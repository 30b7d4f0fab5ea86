"""Drives headless Chromium through its DevTools pipe, with a real pointer and real keys."""
import atexit
import base64
import fcntl
import json
import os
import subprocess

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8


class Browser:
    def __init__(self):
        its_input, commands = os.pipe()
        replies, its_output = os.pipe()

        def connect():
            for number, fd in enumerate([fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (its_input, its_output)], 3):
                os.dup2(fd, number)

        self.process = subprocess.Popen(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=browser",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             "--remote-debugging-pipe", "about:blank"],
            env={**os.environ, "HOME": os.getcwd()}, preexec_fn=connect, close_fds=False,
            stdin=subprocess.DEVNULL, stdout=open("browser.log", "w"), stderr=subprocess.STDOUT)
        os.close(its_input)
        os.close(its_output)
        self.commands, self.replies, self.unread = open(commands, "wb"), replies, b""
        self.last_id, self.session, self.events = 0, {}, []
        atexit.register(self.close)
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log":
            self.call(domain + ".enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.commands.close()
        self.process.wait()

    def receive(self):
        """A page that logs anything, as for an exception or a request, has failed."""
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            assert more, "the browser has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") not in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"), message
        self.events.append(message.get("method"))
        return message

    def call(self, method, **params):
        self.last_id += 1
        self.commands.write(json.dumps({"id": self.last_id, "method": method, "params": params, **self.session}).encode() + b"\0")
        self.commands.flush()
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def load(self, path, width=1280, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events = []
        self.call("Page.navigate", url="file://" + os.path.abspath(path))
        while "Page.loadEventFired" not in self.events or not self.js("location.protocol == 'file:' && document.readyState == 'complete'"):
            self.js("new Promise(requestAnimationFrame)")

    def js(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector, expression):
        """The value of @expression for each element e."""
        return self.js(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, r"e.textContent.replaceAll('\u00a0', ' ')")

    def element(self, selector, text):
        return (f"[...document.querySelectorAll({json.dumps(selector)})]"
                f".find(e => e.textContent.includes({json.dumps(text)}))")

    def point(self, selector, text, across):
        """Scrolls to the first such element that has @text, and waits until that is drawn."""
        return self.js(f"""(async e => {{
            e.scrollIntoView({{ block: 'center' }});
            await new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame));
            const box = e.getClientRects()[0];
            return {{ x: box.left + {across} * box.width, y: box.top + box.height / 2 }};
        }})({self.element(selector, text)})""")

    def mouse(self, kind, point):
        self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def drag(self, selector, start, end, text=""):
        """From one fraction of the element's width to another."""
        first, last = self.point(selector, text, start), self.point(selector, text, end)
        self.mouse("mousePressed", first)
        self.mouse("mouseMoved", last)
        self.mouse("mouseReleased", last)

    def click(self, selector, text=""):
        self.drag(selector, 0.5, 0.5, text)

    def focus(self, selector, text=""):
        self.js(self.element(selector, text) + ".focus({ focusVisible: true })")

    def press(self, *keys, shift=False):
        for key in keys:
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEY_CODES[key],
                          text="\r" * (key == "Enter"), modifiers=SHIFT * shift)

    def type(self, selector, text):
        self.focus(selector)
        self.js("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def screenshot(self, path, height):
        clip = {"x": 0, "y": 0, "width": self.js("innerWidth"), "height": height, "scale": 1}
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]))
