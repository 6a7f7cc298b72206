"""Whether the map comes, and in the frame of the robot's pose."""

from collections.abc import Iterator

from lcil_ros.inspection.findings import Finding, problem
from lcil_ros.inspection.survey import Survey
from lcil_ros.robot.maps import MAP_TYPE, MapStream, other_frame
from lcil_ros.robot.poses import planar_pose
from lcil_ros.robot.spec import Robot


def check_map(robot: Robot, survey: Survey) -> Iterator[Finding]:
    if not (robot.map and robot.pose):
        return
    stream, heard = MapStream(robot.map, survey.types), survey.topic(robot.map.topic).heard
    for raw in heard.kept[-1:] if heard else ():
        stream.push(raw)
    if isinstance(grid := stream.latest, str):
        offered = [
            name
            for name, topic in survey.topics.items()
            if any(one.type == MAP_TYPE for one in topic.sources)
        ]
        mend = f"the maps are on {', '.join(offered)}" if offered else "start the map's server"
        yield problem("map", "map", grid, mend)
        return
    posed = robot.observations[robot.pose]
    message = next(survey.messages(posed.topic), None)
    if message and (frame := planar_pose(posed.type, message)[1]) != grid.frame:
        yield problem("map", "map", *other_frame(frame, grid))
    else:
        rows, columns = grid.occupancy.shape
        yield Finding("ok", "map", "map", f"{columns}x{rows} cells of {grid.resolution:.3g} m")
