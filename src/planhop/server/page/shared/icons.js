// Line icons on a 20 by 20 grid. They are decoration: the control that holds one has its own label.

import { svg } from "./dom.js";

const PATHS = {
  alert: "M10 5v6M10 14.5v.01",
  arrow: "M4 10h12M11.5 5.5 16 10l-4.5 4.5",
  bag: "M4.5 7h11l.8 10H3.7ZM7.5 9.5V5.5a2.5 2.5 0 0 1 5 0v4",
  calendar: "M3.5 5h13v11.5h-13ZM3.5 8.5h13M7 3v3.5M13 3v3.5",
  camera: "M3 6.5h3L7.5 4h5L14 6.5h3V16H3ZM10 8.2a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6Z",
  chart: "M3.5 16.5h13M6 13.5v-4M10 13.5v-9M14 13.5V7",
  chat: "M5 3.5h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H9L5 17v-3.5a2 2 0 0 1-2-2v-6a2 2 0 0 1 2-2Z",
  check: "m5 10.5 3.5 3.5L15 6.5",
  clock: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14ZM10 6.5V10l2.5 1.5",
  close: "m5.5 5.5 9 9M14.5 5.5l-9 9",
  dash: "M6 10h8",
  down: "m5 8 5 5 5-5",
  download: "M10 3.5V13M6 9l4 4 4-4M3.5 13v3.5h13V13",
  file: "M11.5 2.5H6A1.5 1.5 0 0 0 4.5 4v12A1.5 1.5 0 0 0 6 17.5h8a1.5 1.5 0 0 0 1.5-1.5V6.5ZM11.5 2.5v4h4M7.5 11h5M7.5 14h3",
  filter: "M3.5 5.5h13M6 10h8M8.5 14.5h3",
  folder: "M3 4.5h5l1.5 2H17v9H3Z",
  grid: "M3.5 4h13v12h-13ZM3.5 8h13M3.5 12h13M8 4v12",
  image: "M3.5 4.5h13v11h-13ZM3.5 13l4-4 4 4 2-2 3 3",
  inbox: "M3 11l2-7h10l2 7v5H3ZM3 11h4l1 2h4l1-2h4",
  key: "M7 9a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM10 10l6.5-6.5M14 6l2 2",
  left: "M12 5l-5 5 5 5",
  more: "M4 5.5h12M4 10h12M4 14.5h12",
  pause: "M7.5 6v8M12.5 6v8",
  pencil: "M4 16l.8-3.5 9-9 2.7 2.7-9 9Z",
  plus: "M10 4.5v11M4.5 10h11",
  replan: "M4 10a6 6 0 1 0 2-4.5L4 7.5M4 3.5v4h4",
  right: "m8 5 5 5-5 5",
  send: "M10 16V4.5M5 9.5l5-5 5 5",
  stop: "M6 6h8v8H6Z",
  theme: "M16.5 11.5A6.8 6.8 0 1 1 8.5 3.5a5.7 5.7 0 0 0 8 8Z",
  thumb:
    "M6.5 9 9.5 3c1.5 0 2.3 1 2 2.5L11 8h4.3c1 0 1.7.9 1.5 1.8l-1.2 5.5c-.2.7-.8 1.2-1.5 1.2H6.5ZM6.5 9H3v7.5h3.5",
  trash: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
  up: "m5 12 5-5 5 5",
  upload: "M10 13V3.5M6 7.5l4-4 4 4M3.5 13v3.5h13V13",
};

export function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 20 20", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
