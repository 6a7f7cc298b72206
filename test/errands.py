"""A cart that is to park before a post, and an expert who shows its working."""

from helpers import CART
from lcil_ros.experts import Decision, Steps

ERRAND = "park at the post"
ERRAND_CART = CART.replace("x]\n", "x, pose.pose.position.y]\n    max_age_s: 3.0\n") + (
    "paced_by: odometry\nprocedure: {topic: expert/steps, type: lcil_ros/Steps}\n"
)


class PostWorld:
    """The post's place comes as the odometry's y."""

    def reset(self, x, post):
        self.x, self.post = x, post

    def messages(self, now, types):
        pose = {"pose.pose.position.x": self.x, "pose.pose.position.y": self.post}
        return {"odometry": types.encode("nav_msgs/msg/Odometry", pose)}

    def step(self, command):
        self.x += command[0] / 20

    @property
    def miss(self):
        return abs(self.post - 0.1 - self.x)


class Parker:
    def decide(self, command, frame):
        x, post = frame.arrays["odometry"]
        names, waypoints = ["<b>hurry</b>", "creep"], [[post - 0.2], [post - 0.1]]
        if post - x < 0.11:
            return Decision({}, done=True)
        at = int(post - x < 0.22)
        return Decision({"base": [[0.5, 0.2][at], 0]}, Steps(names[at:], waypoints[at:], [x]))
