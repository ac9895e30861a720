import gem from "../../plugins/gem";

cuewaveRunner.register(gem);
