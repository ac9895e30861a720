import "../admin/picture.css";
import "../admin/settings.css";
import { enhanceSettings, focusWhatMoved } from "../admin/settings";

enhanceSettings();
focusWhatMoved();
