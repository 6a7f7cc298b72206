"""Model-written wordings of each task: those that are taught, and those that never are."""

TAUGHT = {
    "reach": ["reach the goal", "move your hand to the target", "touch the marked point"],
    "push": [
        "push the puck to the goal",
        "slide the puck to the target",
        "shove the puck along the table",
    ],
    "pick-place": [
        "pick up the puck and place it",
        "lift the puck to the goal",
        "carry the puck to the target",
    ],
    "door-open": ["open the door", "pull the door open", "swing the door open by its handle"],
    "drawer-open": ["open the drawer", "pull the drawer out", "pull on the drawer's handle"],
    "drawer-close": ["close the drawer", "push the drawer in", "slide the drawer shut"],
    "button-press-topdown": [
        "press the button",
        "push the button down",
        "press the button from above",
    ],
    "peg-insert-side": [
        "insert the peg",
        "put the peg into the hole",
        "slide the peg into the box",
    ],
    "window-open": [
        "open the window",
        "slide the window open",
        "push the window's handle to open it",
    ],
    "window-close": [
        "close the window",
        "slide the window shut",
        "push the window's handle to close it",
    ],
}
UNSEEN = {
    "reach": [
        "reach for the target",
        "move the hand to the goal",
        "reach out to the marked point",
        "please touch the target",
    ],
    "push": [
        "push the puck to the target",
        "slide the puck over to the goal",
        "push the puck across the table",
        "could you shove the puck to the goal",
    ],
    "pick-place": [
        "pick the puck up and place it",
        "carry the puck over to the goal",
        "lift the puck up to the target",
        "please pick up and place the puck",
    ],
    "door-open": [
        "open up the door",
        "swing the door open",
        "pull open the door",
        "get the door open for me",
    ],
    "drawer-open": [
        "pull out the drawer",
        "open up that drawer",
        "slide the drawer open",
        "would you pull the drawer open",
    ],
    "drawer-close": [
        "shut the drawer",
        "push the drawer closed",
        "close up the drawer",
        "slide the drawer back in",
    ],
    "button-press-topdown": [
        "push the button",
        "press down on the button",
        "hit the button",
        "press that button from the top",
    ],
    "peg-insert-side": [
        "insert the peg into the hole",
        "put the peg in the box",
        "stick the peg in the hole",
        "please slide the peg into the hole",
    ],
    "window-open": [
        "open up the window",
        "push the window open",
        "slide open the window",
        "can you open that window",
    ],
    "window-close": [
        "shut the window",
        "push the window closed",
        "close up the window",
        "please slide the window closed",
    ],
}
