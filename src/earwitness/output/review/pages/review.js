"use strict";
const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const audio = $("audio");
const duration = Math.max(data.duration, 0.01);
const peaks = decode(data.peaks);
const events = data.events.map(([label, start, end, prob, caption, whose]) => ({ label, start, end, prob, caption, whose }));
const lanes = new Map(data.classes.map((label, index) => [label, index]));
const RULER = 18, WAVE = 72, LANE = 24; // pixels
const GROUP = 25; // rows that the browser lays out together, and only when they are on screen

const hidden = new Set();
const words = [], tags = [];
let shown = events, chosen = null, spokenWord = null;
let time = 0, left = 0, span = Math.min(duration, 30);

function decode(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const hue = (label) => Math.round(12 + 137.5 * lanes.get(label)) % 360;
const passes = ({ label, prob }) => !hidden.has(label) && prob >= $("#confidence").valueAsNumber;

function clock(seconds, tenths = false) {
  const text = new Date(Math.round(seconds * 10) * 100).toISOString().slice(14, tenths ? 21 : 19);
  return seconds < 3600 ? text.replace(/^0/, "") : `${Math.floor(seconds / 3600)}:${text}`;
}

// The index of the last item that starts at or before the time, or -1.
function lastStarted(items, at, start = (item) => item.start) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (start(items[middle]) <= at) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function add(parent, name, text = "", className = "") {
  const element = parent.appendChild(document.createElement(name));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function addTag(parent, text, label) {
  const tag = add(parent, "span", text, "tag");
  tag.style.setProperty("--hue", hue(label));
  return tag;
}

function addRows(parent, items, build) {
  let group;
  items.forEach((item, index) => build(index % GROUP ? group : (group = add(parent, "div")), item, index));
}

function setText(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

// Building the page

function buildClasses() {
  for (const label of data.classes) {
    const row = add($("#classes"), "label"), box = add(row, "input");
    Object.assign(box, { type: "checkbox", checked: true, value: label });
    row.style.setProperty("--hue", hue(label));
    add(row, "span", label);
    add(row, "span", events.filter((event) => event.label === label).length, "quiet");
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](label);
      filter();
    };
  }
  $("#detail").style.height = `${RULER + WAVE + LANE * lanes.size}px`;
}

function buildTranscript() {
  addRows($("#transcript"), data.paragraphs, (group, { speaker, items }) => {
    const paragraph = add(group, "p");
    add(paragraph, "time", clock(items[0][2])).dataset.start = items[0][2];
    if (speaker) add(paragraph, "b", speaker);
    for (const [space, text, start, end, label, prob] of items) {
      if (space) paragraph.append(space);
      const element = label ? addTag(paragraph, text, label) : add(paragraph, "span", text);
      element.dataset.start = start;
      (label ? tags : words).push({ element, start, end, label, prob });
    }
  });
  words.sort((a, b) => a.start - b.start);
}

function buildSounds() {
  addRows($("#sounds"), events, (group, event, index) => {
    const row = (event.element = add(group, "div", "", "sound"));
    Object.assign(row, { id: `sound-${index}`, role: "option", onclick: () => choose(event) });
    row.dataset.start = event.start;
    add(row, "time", clock(event.start, true));
    addTag(row, event.label, event.label);
    const whose = event.whose ? `, ${event.whose}` : "";
    add(add(row, "span", event.caption), "span", ` ${(event.end - event.start).toFixed(1)} s${whose}`, "quiet");
    add(row, "span", event.prob.toFixed(2), "quiet score");
  });
}

// Drawing. A canvas is redrawn only when the view moves, and the playhead is an element above it.

function surface(selector) {
  const canvas = $(`${selector} canvas`), pen = canvas.getContext("2d");
  const { clientWidth: width, clientHeight: height } = canvas, style = getComputedStyle(canvas);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  return { pen, width, colour: (name) => style.getPropertyValue(name) };
}

function drawWave({ pen, width, colour }, from, seconds, top, height) {
  const step = (seconds * data.peaksPerSecond) / width;
  pen.fillStyle = colour("--wave");
  for (let x = 0; x < width; x++) {
    const first = Math.floor(from * data.peaksPerSecond + x * step), stop = Math.min(peaks.length, first + Math.ceil(step));
    let peak = 0, sum = 0;
    for (let i = first; i < stop; i++) (peak = Math.max(peak, peaks[i])), (sum += peaks[i]);
    const level = step > 10 ? (peak + sum / step) / 2 : peak; // from afar, peaks alone are a solid bar
    const tall = Math.max(1, (level / 255) * height);
    pen.fillRect(x, top + (height - tall) / 2, 1, tall);
  }
}

function drawEvents({ pen, width, colour }, from, seconds, top, height) {
  const tone = colour("--tone");
  for (const event of shown) {
    if (event.start > from + seconds) break;
    if (event.end < from) continue;
    const x = ((event.start - from) / seconds) * width, wide = Math.max(2, ((event.end - event.start) / seconds) * width);
    pen.fillStyle = `hsl(${hue(event.label)} 65% ${tone} / ${0.3 + 0.7 * event.prob})`;
    pen.beginPath();
    pen.roundRect(x, top(event), wide, height, 3);
    pen.fill();
  }
}

function drawOverview() {
  const view = surface("#overview");
  drawWave(view, 0, duration, 2, 24);
  drawEvents(view, 0, duration, () => 28, 4);
}

function drawDetail() {
  const view = surface("#detail"), { pen, width, colour } = view;
  const tick = [0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800].find((s) => (s / span) * width > 70) ?? 3600;
  for (let at = Math.ceil(left / tick) * tick; at < left + span; at += tick) {
    const x = Math.round(((at - left) / span) * width);
    pen.fillStyle = colour("--line");
    pen.fillRect(x, 0, 1, RULER + WAVE + LANE * lanes.size);
    pen.fillStyle = colour("--quiet");
    pen.fillText(clock(at, tick < 1), x + 4, 11);
  }
  pen.fillStyle = colour("--line");
  for (const lane of lanes.values()) pen.fillRect(0, RULER + WAVE + LANE * lane, width, 1);
  drawWave(view, left, span, RULER, WAVE - 4);
  drawEvents(view, left, span, (event) => RULER + WAVE + LANE * lanes.get(event.label) + 5, LANE - 9);
  Object.assign($("#window").style, { left: `${(100 * left) / duration}%`, width: `${(100 * span) / duration}%` });
}

function look(from, seconds = span) {
  span = clamp(seconds, Math.min(2, duration), duration);
  left = clamp(from, 0, duration - span);
  drawDetail();
  drawPlayhead();
}

function drawPlayhead() {
  $("#playhead").style.transform = `translateX(${((time - left) / span) * ($("#detail").clientWidth - 2)}px)`;
}

function reveal(element) {
  const box = element.closest(".scrolls"), frame = box.getBoundingClientRect(), place = element.getBoundingClientRect();
  if (place.top < frame.top || place.bottom > frame.bottom) box.scrollTop += place.top - frame.top - frame.height / 3;
}

// Playing

function show(follow) {
  if (time < left || time > left + span) look(time - span / 10);
  drawPlayhead();
  setText("#clock", `${clock(time, true)} / ${clock(duration)}`);
  Object.assign($("#overview"), { ariaValueNow: time.toFixed(1), ariaValueText: clock(time) });
  const cue = data.cues[lastStarted(data.cues, time, ([start]) => start)];
  setText("#cue", cue && time < cue[1] ? cue[2] : "");
  const heard = shown.filter((event) => event.start <= time && time <= Math.max(event.end, event.start + 1));
  setText("#heard", heard.map((event) => `[${event.caption}]`).join(" "));
  const word = words[lastStarted(words, time)], now = word && time <= word.end + 0.3 ? word : null;
  if (word && (follow || (now && now !== spokenWord && !$("#transcript").matches(":hover")))) reveal(word.element);
  if (now !== spokenWord) {
    spokenWord?.element.classList.remove("now");
    now?.element.classList.add("now");
    spokenWord = now;
  }
}

function seek(to) {
  time = clamp(to, 0, duration);
  if (audio.src) audio.currentTime = time;
  show(true);
}

function tick() {
  if (audio.paused) return;
  // A player reports the time that it has sought to a little early.
  time = Math.abs(audio.currentTime - time) < 0.002 ? time : Math.min(audio.currentTime, duration);
  show(false);
  requestAnimationFrame(tick);
}

function toggle() {
  if (audio.src) audio.paused ? audio.play().catch(() => {}) : audio.pause();
}

function choose(event) {
  if (!event) return;
  if (chosen) chosen.element.ariaSelected = false;
  (chosen = event).element.ariaSelected = true;
  $("#sounds").setAttribute("aria-activedescendant", event.element.id);
  setText("#spoken", `${event.caption} at ${clock(event.start)}`);
  seek(event.start);
  reveal(event.element);
}

// Sounds may start together, so a step goes from the chosen one while the playhead is still in it.
function step(by) {
  const at = chosen && time >= chosen.start && time < chosen.start + 1 ? shown.indexOf(chosen) : -1;
  choose(shown[at >= 0 ? at + by : lastStarted(shown, time - 0.001) + (by > 0)]);
}

function zoom(factor) {
  look(time - (time - left) * factor, span * factor);
}

function filter() {
  shown = events.filter(passes);
  for (const item of [...events, ...tags]) if (item.element.hidden === passes(item)) item.element.hidden = !passes(item);
  for (const group of $("#sounds").children) group.hidden = !group.querySelector(".sound:not([hidden])");
  setText("#least", $("#confidence").valueAsNumber.toFixed(2));
  setText("#count", `${shown.length} of ${events.length}`);
  drawOverview();
  drawDetail();
  show(false);
}

// Input

function seekOnDrag(element, timeAt) {
  element.onpointerdown = element.onpointermove = (event) => {
    if (event.type === "pointerdown") element.setPointerCapture(event.pointerId);
    if (event.buttons === 1) seek(timeAt(clamp(event.offsetX / element.clientWidth, 0, 1)));
  };
}

function onKey(event) {
  const { target, key } = event, far = event.shiftKey ? 30 : 2;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === " " ? target.matches("button, [type=checkbox]") : key.length > 1 && target.type === "range") return;
  const actions = {
    " ": toggle,
    n: () => step(1),
    p: () => step(-1),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    arrowleft: () => seek(time - far),
    arrowright: () => seek(time + far),
    home: () => seek(0),
    end: () => seek(duration),
    ...(target.id === "sounds" && { arrowdown: () => step(1), arrowup: () => step(-1), enter: toggle }),
  };
  const action = actions[key.toLowerCase()];
  if (action) event.preventDefault(), action();
}

buildClasses();
buildTranscript();
buildSounds();
seekOnDrag($("#overview"), (share) => share * duration);
seekOnDrag($("#detail"), (share) => left + share * span);
$("#overview").ariaValueMax = duration;
$("#detail").onwheel = (event) => {
  if (Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
  event.preventDefault();
  look(left + (event.deltaX / $("#detail").clientWidth) * span);
};
$("#transcript").onclick = ({ target }) => target.dataset.start && seek(Number(target.dataset.start));
$("#confidence").oninput = filter;
$("#play").onclick = toggle;
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#zoom-in").onclick = () => zoom(0.5);
$("#zoom-out").onclick = () => zoom(2);
audio.onplay = () => (setText("#play", "Pause"), tick());
audio.onpause = () => setText("#play", "Play");
document.onkeydown = onKey;
window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = filter;
filter();

const sound = $("#sound").textContent;
$("#sound").remove();
if (sound) audio.src = URL.createObjectURL(new Blob([decode(sound)], { type: "audio/mpeg" }));
