// verdict: infinite
// loop: com.conversantmedia.util.concurrent.MultithreadConcurrentQueue.<init>
// ends: no
// jars: disruptor-1.2.11.jar
// report: https://github.com/conversant/disruptor/issues/8
// The capacity is rounded up by doubling, which wraps around to zero and stays there.
import com.conversantmedia.util.concurrent.MultithreadConcurrentQueue;

public class DisruptorHugeCapacity {
    public static void main(String[] args) {
        System.out.println(new MultithreadConcurrentQueue<String>(Integer.MAX_VALUE).capacity());
    }
}
