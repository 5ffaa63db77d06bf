package routes;

/** A page of a web site, which may redirect to another. */
public final class Page {
    private final int id;
    private Page redirect;

    public Page(int id) {
        this.id = id;
    }

    public void redirectTo(Page target) {
        redirect = target;
    }

    /** Hangs if the redirects form a cycle. */
    public int destination() {
        Page page = this;
        while (page.redirect != null) {
            page = page.redirect;
        }
        return page.id;
    }

    /** How many of the first requests go to the first server, if they are dealt out in turn. */
    public static long loadOfFirstServer(long requests, int servers) {
        long load = 0;
        for (long request = 0; request < requests; request++) {
            if (request % servers == 0) {
                load++;
            }
        }
        return load;
    }
}
