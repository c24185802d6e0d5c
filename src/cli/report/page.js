'use strict';
/* The script of the report's page. page.c writes the data, and says what the arrays hold.
 * Times are nanoseconds. Users' text only ever goes to textContent or fillText(). */

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

const ROW = { calls: 0, idle: 1, messages: 2, critical: 3 };
const FLAG = { mixed: 1, unfinished: 2, estimated: 4 };
const GUTTER = 150, BAR_HEIGHT = 16, CURVE_HEIGHT = 64, AXIS_HEIGHT = 20;
const ARROWS_MAX = 1500, LEGEND_MAX = 16, MATRIX_CELLS_MAX = 128;
const INK = '#1c2430', FAINT = '#5b6675', GRID = '#e6e9ee', RANK = '#dde3ec';
const IDLE = '#ffffff', OVERHEAD = '#c9ced6', CRITICAL = '#d1001c';
const PALETTE = ['#2f6fb3', '#e8862a', '#3a9c52', '#8d62b8', '#1fa6a6', '#b8a020', '#d667a8',
                 '#85603f', '#6aa7e0', '#8cc152'];
const colourOf = (index) => PALETTE[index] ?? `hsl(${(index * 137.5) % 360} 45% 55%)`;

/* ---- Text ---- */

function scaled(value, units) {
    let step = 0;
    for (; step + 1 < units.length && Math.abs(value) >= 999.5; step++)
        value /= 1000;
    return `${Number(value.toPrecision(3))}${units[step]}`;
}
const timeText = (ns) => scaled(ns, [' ns', ' us', ' ms', ' s']);
const bytesText = (bytes) => scaled(bytes, [' B', ' kB', ' MB', ' GB', ' TB']);
const shortText = (value) => scaled(value, ['', 'k', 'M', 'G', 'T', 'P']);
const countText = (count) => count.toLocaleString('en');

/* With the digits that tell times `step` apart. */
function instantText(ns, step) {
    const [unit, name] = data.end >= 1e9 ? [1e9, 's'] : [1e6, 'ms'];
    const digits = Math.min(9, Math.max(0, Math.ceil(Math.log10(unit / step))));
    return `${(ns / unit).toFixed(digits)} ${name}`;
}

function element(tag, parent, text, className) {
    const made = parent.appendChild(document.createElement(tag));
    made.textContent = text ?? '';
    made.className = className ?? '';
    return made;
}

function placeText(index) {
    const track = data.tracks[index];
    const rank = data.ranks[track.rank];
    return !rank || rank.track === index ? track.title : `rank ${rank.number}, ${track.title}`;
}

/* ---- The summary ---- */

function showSheet(sheet) {
    const details = element('details', byId('sheets'), '', sheet.isOpen ? '' : 'further');
    const rowCount = sheet.columns[0].length - 1;
    const isCut = rowCount < sheet.total;

    details.open = sheet.isOpen;
    element('summary', details,
            sheet.title + (isCut ? ` (${rowCount} of ${countText(sheet.total)}; --table ${sheet.key} has all)` : ''));

    const table = element('table', element('div', details, '', 'scroller'));
    const styles = sheet.columns.map((column) => (column.slice(1).every(Array.isArray) ? 'number' : ''));
    for (let row = 0; row <= rowCount; row++) {
        const line = table.insertRow();
        sheet.columns.forEach((column, i) => element(row ? 'td' : 'th', line, String(column[row]), styles[i]));
    }
}

function showSummary() {
    document.title = byId('title').textContent = data.title;
    byId('subtitle').textContent = data.subtitle;
    data.findings.forEach((text) => element('p', byId('findings'), text));
    data.sheets.forEach(showSheet);
    byId('sheets').firstElementChild.nextElementSibling?.after(byId('communication'));

    const notes = [...data.notes, data.marks];
    if (data.grain)
        notes.push(`In the chart, what lies within ${timeText(data.grain)} is one bar. The tables are exact.`);
    if (data.omitsDepths)
        notes.push('The chart leaves out regions that are nested more than 16 deep.');
    if (data.omitsMessages || data.pairCount > data.traffic.length)
        notes.push('There are too many pairs of ranks to draw the messages of all.');
    notes.forEach((text) => element('p', byId('notes'), text));
}

/* ---- Lanes ---- */

const lanes = [];
const laneOfTrack = new Map();
const messages = [];
const path = [];
const view = { begin: 0, end: Math.max(data.end, 1), width: 0 };

function unpackBars(row) {
    let begin = 0;
    row.bars = row.bars.map(([gap, length, kind, job, parts = 1, covered = length, flags = 0, ...counts]) => {
        begin += gap;
        return { begin, end: begin + length, kind, job, parts, covered, flags, counts, row };
    });
}

function makeLanes() {
    const rowsOfTrack = data.tracks.map(() => []);
    let top = 0;

    data.rows.forEach(unpackBars);
    for (const row of data.rows) {
        if (row.kind === ROW.messages)
            row.bars.forEach((bar) => messages.push(bar));
        else
            rowsOfTrack[row.track].push(row);
        if (row.kind === ROW.critical && row.track)
            row.bars.forEach((bar) => path.push(bar));
    }
    path.sort((a, b) => a.begin - b.begin);
    data.tracks.forEach((track, index) => {
        const rank = data.ranks[track.rank];
        const rows = rowsOfTrack[index];
        if (!rank || (rank.track !== index && !track.isWorker && rows.length === 0))
            return;
        const depth = Math.max(0, ...rows.map((row) => row.other)) + 1;
        const lane = { index, track, rank, rows, top, height: depth * BAR_HEIGHT + 2, isRank: rank.track === index };
        lanes.push(lane);
        laneOfTrack.set(index, lane);
        top += lane.height;
    });
    byId('lanes-full').style.height = `${top}px`;
}

/* Colours go to the kinds in the order of their time, so that the large ones differ most. */
const colours = [];

function makeLegend() {
    const times = data.kinds.map((name, kind) => ({ name, kind, time: 0 }));
    const add = (name, colour) => {
        const item = element('span', byId('legend'));
        element('span', item, '', 'swatch').style.cssText = `background: ${colour}; outline: 1px solid ${GRID}`;
        item.append(name.length > 40 ? `${name.slice(0, 40)}...` : name);
    };

    for (const row of data.rows.filter((each) => each.kind === ROW.calls))
        row.bars.forEach((bar) => (times[bar.kind].time += bar.covered));
    times.sort((a, b) => b.time - a.time).forEach(({ name, kind }, place) => {
        colours[kind] = colourOf(place);
        if (place < LEGEND_MAX)
            add(name, colours[kind]);
    });
    if (data.tracks.some((track) => track.isWorker)) {
        add('idle', IDLE);
        add('overhead', OVERHEAD);
    }
    byId('show-messages').parentElement.hidden = messages.length === 0;
    byId('show-path').parentElement.hidden = path.length === 0;
}

/* ---- Drawing ---- */

const xOf = (time) => GUTTER + ((time - view.begin) / (view.end - view.begin)) * (view.width - GUTTER);
const timeAt = (x) => view.begin + ((x - GUTTER) / (view.width - GUTTER)) * (view.end - view.begin);
const rankLane = (track) => laneOfTrack.get(data.ranks[data.tracks[track].rank].track);
const middleOf = (lane) => lane.top + lane.height / 2;

function prepare(id, width, height) {
    const canvas = byId(id);
    const density = Math.min(devicePixelRatio, 16000 / Math.max(height, 1));
    canvas.width = width * density;
    canvas.height = height * density;
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;

    const pen = canvas.getContext('2d');
    pen.scale(density, density);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    return pen;
}

function drawText(pen, text, x, y, room, colour) {
    let length = Math.min(text.length, Math.floor(room / 4));
    while (length > 0 && pen.measureText(text.slice(0, length)).width > room)
        length--;
    pen.fillStyle = colour;
    pen.fillText(text.slice(0, length), x, y);
}

function drawLine(pen, x1, y1, x2, y2) {
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.stroke();
}

function clipToPlot(pen, top, height) {
    pen.beginPath();
    pen.rect(GUTTER, top, view.width - GUTTER, height);
    pen.clip();
}

function fillSpan(pen, begin, end, top, height, colour) {
    const left = Math.max(xOf(begin), GUTTER);
    pen.fillStyle = colour;
    pen.fillRect(left, top, Math.max(Math.min(xOf(end), view.width) - left, 0), height);
}

/* The first of the bars that ends at `time` or later. */
function firstFrom(bars, time) {
    let low = 0;
    for (let high = bars.length; low < high;) {
        const middle = (low + high) >> 1;
        if (bars[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Bars below a pixel share it: the longest gives the colour, and their sum how strong that is. */
function drawBars(pen, bars, top, height, paint, hasNames) {
    const pixelTime = (view.end - view.begin) / (view.width - GUTTER);
    let pixel = null;
    const flush = () => {
        if (!pixel)
            return;
        pen.globalAlpha = Math.min(1, (pixel.longest.row.kind === ROW.idle ? 0 : 0.35) + pixel.covered / pixelTime);
        pen.fillStyle = paint(pixel.longest);
        pen.fillRect(pixel.x, top, 1, height);
        pixel = null;
    };

    for (let i = firstFrom(bars, view.begin); i < bars.length && bars[i].begin <= view.end; i++) {
        const bar = bars[i];
        const left = Math.max(xOf(bar.begin), GUTTER);
        const width = Math.min(xOf(bar.end), view.width) - left;
        if (pixel?.x !== Math.floor(left))
            flush();
        if (width < 1) {
            pixel ??= { x: Math.floor(left), covered: 0, longest: bar };
            pixel.covered += bar.covered;
            pixel.longest = bar.covered > pixel.longest.covered ? bar : pixel.longest;
            continue;
        }
        pen.globalAlpha = bar.flags & FLAG.unfinished ? 0.4 : Math.max(0.15, bar.covered / (bar.end - bar.begin));
        pen.fillStyle = paint(bar);
        pen.fillRect(left, top, width > 4 ? width - 0.5 : width, height);
        pen.globalAlpha = 1;
        if (hasNames && width > 36 && bar.parts === 1)
            drawText(pen, data.kinds[bar.kind], left + 3, top + height / 2, width - 6, '#fff');
    }
    flush();
    pen.globalAlpha = 1;
}

function drawLane(pen, lane) {
    const top = lane.top + 1;
    const draw = (kind, action) => lane.rows.filter((row) => row.kind === kind).forEach(action);

    drawText(pen, lane.track.title, lane.isRank ? 0 : 14, top + BAR_HEIGHT / 2, GUTTER - 20, lane.isRank ? INK : FAINT);
    if (lane.isRank) {
        fillSpan(pen, lane.rank.begin, lane.rank.end, top + 5, BAR_HEIGHT - 10, RANK);
        /* The colour of its curves. */
        pen.fillStyle = colourOf(lane.track.rank);
        pen.fillRect(GUTTER - 16, top + 7, 12, 2);
    }
    if (lane.track.isWorker)
        fillSpan(pen, lane.track.begin, lane.track.end, top, BAR_HEIGHT - 1, OVERHEAD);
    draw(ROW.idle, (row) => drawBars(pen, row.bars, top, BAR_HEIGHT - 1, () => IDLE));
    draw(ROW.calls, (row) =>
        drawBars(pen, row.bars, top + row.other * BAR_HEIGHT, BAR_HEIGHT - 1, (bar) => colours[bar.kind], true));
    if (byId('show-path').checked)
        draw(ROW.critical, (row) => drawBars(pen, row.bars, top + BAR_HEIGHT - 4, 4, () => CRITICAL));
}

const isInView = (bar) => Math.max(bar.begin, bar.end) >= view.begin && Math.min(bar.begin, bar.end) <= view.end;

/* Too many arrows would hide the tasks, so until there is room each is a tick where it leaves. */
function drawMessages(pen) {
    const shown = messages.filter(isInView);
    const hasArrows = shown.length <= ARROWS_MAX;

    pen.strokeStyle = pen.fillStyle = INK;
    pen.globalAlpha = Math.max(0.15, Math.min(0.7, 40 / shown.length));
    for (const bar of shown) {
        const from = middleOf(rankLane(bar.row.track));
        const to = middleOf(rankLane(bar.row.other));
        pen.fillRect(xOf(bar.begin) - 0.5, from - 3, 1, 6);
        if (!hasArrows)
            continue;
        drawLine(pen, xOf(bar.begin), from, xOf(bar.end), to);
        pen.fillRect(xOf(bar.end) - 2, to - 2, 4, 4);
    }
    pen.globalAlpha = 1;
    byId('hint').textContent = hasArrows ? '' : 'Zoom in to see where the messages go.';
}

function drawPath(pen) {
    const steps = path.filter((bar, i) => i > 0 && isInView({ begin: path[i - 1].end, end: bar.begin }));
    const first = path.indexOf(steps[0]);
    const bottomOf = (bar) => laneOfTrack.get(bar.row.track).top + BAR_HEIGHT - 1;

    pen.strokeStyle = CRITICAL;
    pen.globalAlpha = Math.max(0.3, Math.min(1, 30 / steps.length));
    for (let i = first; steps.length <= ARROWS_MAX / 5 && i < first + steps.length; i++)
        drawLine(pen, xOf(path[i - 1].end), bottomOf(path[i - 1]), xOf(path[i].begin), bottomOf(path[i]));
    pen.globalAlpha = 1;
}

function drawGantt() {
    const { scrollTop, clientHeight } = byId('lanes');
    const pen = prepare('gantt', view.width, clientHeight);

    pen.translate(0, -scrollTop);
    for (const lane of lanes)
        if (lane.top + lane.height >= scrollTop && lane.top <= scrollTop + clientHeight)
            drawLane(pen, lane);
    clipToPlot(pen, scrollTop, clientHeight);
    if (byId('show-messages').checked)
        drawMessages(pen);
    if (byId('show-path').checked)
        drawPath(pen);
}

function drawAxis() {
    const pen = prepare('axis', view.width, AXIS_HEIGHT);
    const least = (view.end - view.begin) / ((view.width - GUTTER) / 110);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= least));

    pen.strokeStyle = pen.fillStyle = FAINT;
    for (let tick = Math.ceil(view.begin / step); tick * step <= view.end; tick++) {
        const x = Math.round(xOf(tick * step)) + 0.5;
        drawLine(pen, x, 4, x, AXIS_HEIGHT);
        pen.fillText(instantText(tick * step, step), x + 4, AXIS_HEIGHT / 2);
    }
}

/* ---- Curves ---- */

const charts = new Map();

function makeCharts() {
    for (const curve of data.curves) {
        curve.points = curve.points.map(([first, length, mean, lowest = mean, highest = mean]) => (
            { begin: first * curve.bucket, end: (first + length) * curve.bucket, mean, lowest, highest }));
        if (!charts.has(curve.name))
            charts.set(curve.name, []);
        charts.get(curve.name).push(curve);
    }
}

function drawChart(pen, curves, top) {
    const shown = curves.map((curve) => curve.points.filter(isInView));
    const bottom = top + CURVE_HEIGHT - 4;
    let lowest = 0, highest = 0;

    for (const point of shown.flat()) {
        lowest = Math.min(lowest, point.mean);
        highest = Math.max(highest, point.mean);
    }
    const yOf = (value) => bottom - ((value - lowest) / (highest - lowest || 1)) * (CURVE_HEIGHT - 22);
    pen.save();
    drawText(pen, `${curves[0].name}${curves[0].unit ? `, ${curves[0].unit}` : ''}`, 0, top + 11, view.width, INK);
    pen.textAlign = 'right';
    drawText(pen, shortText(highest), GUTTER - 6, top + 24, GUTTER, FAINT);
    drawText(pen, shortText(lowest), GUTTER - 6, bottom - 4, GUTTER, FAINT);
    pen.strokeStyle = GRID;
    drawLine(pen, GUTTER, bottom + 0.5, view.width, bottom + 0.5);
    clipToPlot(pen, top, CURVE_HEIGHT);
    shown.forEach((points, i) => {
        pen.strokeStyle = colourOf(Math.max(data.tracks[curves[i].track].rank, 0));
        pen.beginPath();
        points.forEach((point, at) => {
            const isJoined = at > 0 && points[at - 1].end === point.begin;
            pen[isJoined ? 'lineTo' : 'moveTo'](Math.max(xOf(point.begin), 0), yOf(point.mean));
            pen.lineTo(Math.min(xOf(point.end), view.width), yOf(point.mean));
        });
        pen.stroke();
    });
    pen.restore();
}

function drawTimeline() {
    view.width = Math.max(byId('lanes').clientWidth, GUTTER + 100);
    drawAxis();
    drawGantt();

    const pen = prepare('curves', view.width, charts.size * CURVE_HEIGHT);
    [...charts.values()].forEach((curves, i) => drawChart(pen, curves, i * CURVE_HEIGHT));
}

/* ---- Details ---- */

function barText(bar, isCritical) {
    const name = data.kinds[bar.kind];
    const mark = bar.flags & FLAG.estimated ? '~' : '';
    const lines = [bar.parts === 1 ? name : `${countText(bar.parts)} calls${bar.flags & FLAG.mixed ? ', among them' : ' of'} ${name}`];

    lines.push(placeText(bar.row.track) + (bar.job >= 0 ? `, job ${bar.job}` : ''));
    lines.push(`${timeText(bar.covered)}, from ${instantText(bar.begin, 1000)}`);
    bar.counts.forEach((count, i) => {
        const { name: event, unit, scale } = data.counters[i];
        if (count !== null)
            lines.push(`${event}: ${mark}${unit === 'ns' ? timeText(count * scale) : `${countText(count * scale)} ${unit}`}`);
    });
    if (bar.flags & FLAG.unfinished)
        lines.push('It never ended.');
    if (isCritical)
        lines.push(bar.parts === 1 ? 'On the critical path.' : 'The critical path passes here.');
    return lines.join('\n');
}

function messageText(bar) {
    const what = bar.parts === 1 ? 'A message' : `${countText(bar.parts)} messages`;
    return `${what} of ${bytesText(bar.counts[0] ?? 0)}\n` +
        `from ${rankLane(bar.row.track).track.title} to ${rankLane(bar.row.other).track.title}\n` +
        `sent at ${instantText(bar.begin, 1000)}, arrived at ${instantText(bar.end, 1000)}`;
}

function ganttDetails(x, y) {
    const depthY = y + byId('lanes').scrollTop;
    const lane = lanes.find((each) => depthY < each.top + each.height);
    const time = timeAt(x);
    const slack = timeAt(x + 1) - time;
    const find = (kind, depth, margin) => {
        const bars = lane.rows.find((row) => row.kind === kind && row.other === depth)?.bars ?? [];
        const bar = bars[firstFrom(bars, time - margin)];
        return bar && bar.begin <= time + margin ? bar : null;
    };

    if (!lane || x < GUTTER)
        return lane && `${placeText(lane.index)}\n${lane.isRank ? '' : lane.track.detail}`.trim();
    if (lane.isRank) {
        const isNear = (track, at) => Math.abs(at - time) < 3 * slack && rankLane(track) === lane;
        const message = messages.find((bar) => isNear(bar.row.track, bar.begin) || isNear(bar.row.other, bar.end));
        return message ? messageText(message) : `${lane.track.title}\n${timeText(lane.rank.end - lane.rank.begin)}`;
    }
    const depth = Math.max(0, Math.floor((depthY - lane.top - 1) / BAR_HEIGHT));
    const bar = find(ROW.calls, depth, 0) ?? find(ROW.calls, depth, slack);
    if (bar)
        return barText(bar, find(ROW.critical, 0, 0));
    const idle = find(ROW.idle, 0, 0);
    return idle && `Idle for ${timeText(idle.covered)}\n${placeText(lane.index)}`;
}

function curveDetails(x, y) {
    const curves = [...charts.values()][Math.floor(y / CURVE_HEIGHT)];
    const time = timeAt(x);

    if (!curves || x < GUTTER)
        return null;
    const values = curves.map((curve) => ({ curve, point: curve.points[firstFrom(curve.points, time)] }))
        .filter(({ point }) => point && point.begin <= time)
        .sort((a, b) => b.point.mean - a.point.mean);
    const lines = values.slice(0, 12).map(({ curve, point }) => {
        const range = point.lowest === point.highest ? '' : ` (${shortText(point.lowest)} to ${shortText(point.highest)})`;
        return `${placeText(curve.track)}: ${shortText(point.mean)} ${curve.unit}${range}`;
    });
    return [`${curves[0].name} at ${instantText(time, timeAt(x + 1) - time)}`, ...lines].join('\n');
}

function offerDetails(id, describe) {
    const tip = byId('tip');

    byId(id).addEventListener('pointerleave', () => (tip.hidden = true));
    byId(id).addEventListener('pointermove', (event) => {
        const box = byId(id).getBoundingClientRect();
        const text = event.buttons ? null : describe(event.clientX - box.left, event.clientY - box.top);
        tip.hidden = !text;
        tip.textContent = text ?? '';
        tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
        tip.style.top = `${Math.max(0, Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4))}px`;
    });
}

/* ---- The matrix ---- */

function showMatrix() {
    const MARGIN = 36;
    const placeOf = new Map(data.ranks.map((rank, place) => [rank.number, place]));
    const group = Math.ceil(data.ranks.length / MATRIX_CELLS_MAX);
    const side = Math.ceil(data.ranks.length / group);
    const size = Math.max(3, Math.min(56, Math.floor(400 / side)));
    const cells = Array.from({ length: side * side }, () => ({ count: 0, bytes: 0 }));
    const pen = prepare('matrix', MARGIN + side * size, MARGIN + side * size);
    const numberAt = (place) => data.ranks[Math.min(place, data.ranks.length - 1)].number;
    const ranksText = (i) => (group === 1 ? `rank ${numberAt(i)}` : `ranks ${numberAt(i * group)} to ${numberAt((i + 1) * group - 1)}`);

    for (const [from, to, count, bytes] of data.traffic) {
        const cell = cells[Math.floor(placeOf.get(from) / group) * side + Math.floor(placeOf.get(to) / group)];
        cell.count += count;
        cell.bytes += bytes;
    }
    const most = cells.reduce((highest, cell) => Math.max(highest, cell.bytes), 1);
    pen.textAlign = 'center';
    cells.forEach((cell, i) => {
        const x = MARGIN + (i % side) * size, y = MARGIN + Math.floor(i / side) * size;
        const strength = Math.sqrt(cell.bytes / most);
        pen.fillStyle = cell.count ? `hsl(211 58% ${88 - 50 * strength}%)` : '#f3f5f8';
        pen.fillRect(x, y, size - (size > 6), size - (size > 6));
        if (size >= 50 && cell.count)
            drawText(pen, bytesText(cell.bytes), x + size / 2, y + size / 2, size, strength > 0.6 ? '#fff' : INK);
    });
    pen.fillStyle = FAINT;
    pen.fillText('from', 14, MARGIN - 8);
    pen.fillText('to', MARGIN, 8);
    for (let i = 0; i < side; i += Math.ceil(30 / size)) {
        pen.fillText(numberAt(i * group), MARGIN + (i + 0.5) * size, MARGIN - 9);
        pen.fillText(numberAt(i * group), MARGIN / 2, MARGIN + (i + 0.5) * size);
    }
    offerDetails('matrix', (x, y) => {
        const from = Math.floor((y - MARGIN) / size), to = Math.floor((x - MARGIN) / size);
        const cell = from >= 0 && to >= 0 && to < side && cells[from * side + to];
        return cell && `From ${ranksText(from)} to ${ranksText(to)}\n${bytesText(cell.bytes)} in ${countText(cell.count)} messages`;
    });
}

/* ---- Moving about ---- */

let isDue = false;

function redraw() {
    if (!isDue)
        requestAnimationFrame(() => { isDue = false; drawTimeline(); });
    isDue = true;
}

function moveTo(begin, length) {
    const whole = Math.max(data.end, 1);
    length = Math.min(Math.max(length, 100, whole / 1e12), whole);
    view.begin = Math.min(Math.max(begin, 0), whole - length);
    view.end = view.begin + length;
    redraw();
}

function zoom(factor, centre = (view.begin + view.end) / 2) {
    moveTo(centre - (centre - view.begin) * factor, (view.end - view.begin) * factor);
}

function makeMovable(canvas) {
    canvas.addEventListener('wheel', (event) => {
        const x = event.clientX - canvas.getBoundingClientRect().left;
        if (x < GUTTER)
            return;
        event.preventDefault();
        zoom(1.25 ** Math.sign(event.deltaY), timeAt(x));
    }, { passive: false });
    canvas.addEventListener('pointerdown', (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener('pointermove', (event) => {
        if (event.buttons)
            moveTo(timeAt(GUTTER - event.movementX), view.end - view.begin);
    });
    canvas.addEventListener('dblclick', () => moveTo(0, data.end));
}

function showTimeline() {
    makeLanes();
    makeLegend();
    makeCharts();
    ['gantt', 'curves'].forEach((id) => makeMovable(byId(id)));
    offerDetails('gantt', ganttDetails);
    offerDetails('curves', curveDetails);
    byId('zoom-in').onclick = () => zoom(0.5);
    byId('zoom-out').onclick = () => zoom(2);
    byId('zoom-all').onclick = () => moveTo(0, data.end);
    byId('show-messages').onchange = byId('show-path').onchange = byId('lanes').onscroll = redraw;
    addEventListener('resize', redraw);

    /* An address that ends in #2.5-2.6 opens at those seconds. */
    const [, begin, end] = /^#([\d.]+)-([\d.]+)$/.exec(location.hash) ?? [];
    if (end - begin > 0)
        moveTo(begin * 1e9, (end - begin) * 1e9);
    drawTimeline();
}

showSummary();
byId('timeline').hidden = !data.hasTimeline;
byId('communication').hidden = data.traffic.length === 0;
if (data.hasTimeline)
    showTimeline();
if (data.traffic.length > 0)
    showMatrix();
document.body.dataset.readyMs = Math.round(performance.now());
