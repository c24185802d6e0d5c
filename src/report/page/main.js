/* Zooming and panning, and the start of the script. */

function drawTimeline() {
    view.width = Math.max(byId('tracks').clientWidth, GUTTER + 100);
    drawAxis();
    drawGantt();

    const context = prepare('curves', view.width, charts.size * CURVE_HEIGHT);
    [...charts.values()].forEach((curves, i) => drawChart(context, curves, i * CURVE_HEIGHT));
}

let isRedrawPending = false;

function redraw() {
    if (!isRedrawPending)
        requestAnimationFrame(() => { isRedrawPending = false; drawTimeline(); });
    isRedrawPending = true;
}

function moveTo(begin, length) {
    length = Math.min(Math.max(length, 100, data.end / 1e12), RUN_LENGTH);
    view.begin = Math.min(Math.max(begin, data.begin), data.begin + RUN_LENGTH - length);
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
    canvas.addEventListener('dblclick', () => moveTo(data.begin, RUN_LENGTH));
}

function showTimeline() {
    layOutTracks();
    makeLegend();
    makeCharts();
    ['gantt', 'curves'].forEach((id) => makeMovable(byId(id)));
    offerDetails('gantt', ganttDetails);
    offerDetails('curves', curveDetails);
    byId('zoom-in').onclick = () => zoom(0.5);
    byId('zoom-out').onclick = () => zoom(2);
    byId('zoom-all').onclick = () => moveTo(data.begin, RUN_LENGTH);
    byId('show-messages').onchange = byId('show-path').onchange = byId('tracks').onscroll = redraw;
    addEventListener('resize', redraw);

    /* An address that ends in #2.5-2.6 opens at those seconds. */
    const [, begin, end] = /^#([\d.]+)-([\d.]+)$/.exec(location.hash) ?? [];
    if (end - begin > 0)
        moveTo(begin * 1e9, (end - begin) * 1e9);
    drawTimeline();
}

showSummary();
byId('timeline').hidden = !data.hasTimeline;
byId('communication').hidden = !data.matrix;
if (data.hasTimeline)
    showTimeline();
if (data.matrix)
    showMatrix();
document.body.dataset.readyMs = Math.round(performance.now());
