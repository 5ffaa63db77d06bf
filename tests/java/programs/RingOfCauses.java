// verdict: infinite
// loop: Library.root
// ends: no
// The loop is in another class than the user's. Two fields lead round its ring, and it follows only the second.
public class RingOfCauses {
    public static void main(String[] args) {
        Library.Fault first = new Library.Fault(), second = new Library.Fault();
        first.twin = first.cause = second;
        second.twin = second.cause = first;
        Library.root(first);
    }
}

class Library {
    static class Fault {
        Fault twin;
        Fault cause;
    }

    static Fault root(Fault fault) {
        while (fault.cause != null) fault = fault.cause;
        return fault;
    }
}
