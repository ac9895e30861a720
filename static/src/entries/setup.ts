import "../admin/picture.css";
import "../admin/settings.css";
import { enhancePicture, enhanceSettings } from "../admin/settings";

enhanceSettings();
enhancePicture();
