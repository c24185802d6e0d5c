/* What the charts share: the stretch of time in view, pens, and details under the pointer. */

const view = { begin: 0, end: Math.max(data.end, 1), width: 0 };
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
