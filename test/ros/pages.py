"""Works the console as a person would, in a real browser."""

import math

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def say(page, text):
    page.fill("#text", text)
    page.press("#text", "Enter")


def expect_mode(page, mode, **options):
    expect(page.locator("#mode")).to_have_attribute("data-mode", mode, **options)


def hold_until(operator, press, release, happened, what):
    """A busy machine can trip the dead-man rule, and a person would then press again."""

    def tried():
        press()
        for _ in range(20):
            operator.pause(0.05)
            if happened():
                return True
        release()

    operator.wait(tried, what)


def drive_to(page, operator, maps, name):
    """By the arrow keys, in short presses, looking at the simulator's map."""

    def arrived():
        robot, thing = maps[-1].robot, next(one for one in maps[-1].shapes if one.name == name)
        way = complex(thing.x - robot.x, thing.y - robot.y)
        bearing = math.remainder(math.atan2(way.imag, way.real) - robot.heading, math.tau)
        wanted = {
            "ArrowLeft": bearing > 0.2,
            "ArrowRight": bearing < -0.2,
            "ArrowUp": abs(bearing) < 0.5 and abs(way) > 0.7,
        }
        for key, down in wanted.items():
            page.keyboard.up(key)
            if down:
                page.keyboard.down(key)
        operator.pause(0.12)
        return not any(wanted.values())

    operator.wait(arrived, f"the way to the {name}", 60)
