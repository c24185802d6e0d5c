/* What the charts share: the range of time in view, drawing, and details under the pointer. */

const RUN_LENGTH = Math.max(data.end - data.begin, 1);
const view = { begin: data.begin, end: data.begin + RUN_LENGTH, width: 0 };
const xOf = (time) => GUTTER + ((time - view.begin) / (view.end - view.begin)) * (view.width - GUTTER);
const timeAt = (x) => view.begin + ((x - GUTTER) / (view.width - GUTTER)) * (view.end - view.begin);
const rankTrackOf = (index) => data.tracks[data.ranks[data.tracks[index].rank].track];
const middleOf = (track) => track.top + track.height / 2;

function prepare(id, width, height) {
    const canvas = byId(id);
    const density = Math.min(devicePixelRatio, 16000 / Math.max(height, 1));
    canvas.width = width * density;
    canvas.height = height * density;
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;

    const context = canvas.getContext('2d');
    context.scale(density, density);
    context.font = '12px system-ui, sans-serif';
    context.textBaseline = 'middle';
    return context;
}

function drawText(context, text, x, y, room, colour) {
    let length = Math.min(text.length, Math.floor(room / 4));
    while (length > 0 && context.measureText(text.slice(0, length)).width > room)
        length--;
    context.fillStyle = colour;
    context.fillText(text.slice(0, length), x, y);
}

function drawLine(context, x1, y1, x2, y2) {
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
    context.stroke();
}

function clipToPlot(context, top, height) {
    context.beginPath();
    context.rect(GUTTER, top, view.width - GUTTER, height);
    context.clip();
}

function fillSpan(context, begin, end, top, height, colour) {
    const left = Math.max(xOf(begin), GUTTER);
    context.fillStyle = colour;
    context.fillRect(left, top, Math.max(Math.min(xOf(end), view.width) - left, 0), height);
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
    const context = prepare('axis', view.width, AXIS_HEIGHT);
    const least = (view.end - view.begin) / ((view.width - GUTTER) / 110);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= least));

    context.strokeStyle = context.fillStyle = FAINT;
    for (let tick = Math.ceil(view.begin / step); tick * step <= view.end; tick++) {
        const x = Math.round(xOf(tick * step)) + 0.5;
        drawLine(context, x, 4, x, AXIS_HEIGHT);
        context.fillText(instantText(tick * step, step), x + 4, AXIS_HEIGHT / 2);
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
