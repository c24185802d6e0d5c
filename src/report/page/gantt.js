/* The Gantt chart, with messages and the critical path. */

const lanes = [];
const laneOfTrack = new Map();
const messages = [];
const path = [];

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
