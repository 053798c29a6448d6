// Browsers start no Worker for a page opened from disk. This stands in for one, and runs the
// search's script in a hidden frame, so that search needs no server.
class FrameWorker extends EventTarget {
  constructor(url) {
    super();
    const frame = document.createElement("iframe");
    frame.hidden = true;
    document.body.append(frame);
    this.scope = frame.contentWindow;
    this.scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
    this.loaded = new Promise((resolve) => {
      const script = this.scope.document.createElement("script");
      script.src = url;
      script.onload = resolve;
      this.scope.document.head.append(script);
    });
  }

  postMessage(data) {
    this.loaded.then(() => this.scope.dispatchEvent(new MessageEvent("message", { data })));
  }
}

if (location.protocol === "file:") window.Worker = FrameWorker;
