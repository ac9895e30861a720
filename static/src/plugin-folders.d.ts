declare module "plugin-folders" {
  const folders: import("./plugin-folder").PluginFolder[];
  export default folders;
}

declare module "*.css";
