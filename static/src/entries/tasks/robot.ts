import robot from "../../plugins/robot";

cuewaveRunner.register(robot);
