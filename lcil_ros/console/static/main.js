import "./status.js";
import "./cameras.js";
import "./commands.js";
import "./talk.js";
import "./teaching.js";
import "./places.js";
import "./working.js";
import "./doubt.js";
import "./world.js";
import "./episodes.js";
import "./models.js";
import { start } from "./link.js";

start();
