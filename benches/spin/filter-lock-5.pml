byte rank[5],last[5],cs;
active [5] proctype P() { byte r=1,k;
again: rank[_pid]=r; last[r]=_pid;
 do :: d_step { k==_pid -> k++ }
    :: d_step { k<5 && k!=_pid && (rank[k]<r || last[r]!=_pid) -> k++ }
    :: atomic { k==5 && r<4 -> k=0; r++ }; goto again
    :: atomic { k==5 && r==4 -> k=0; r=1; cs++; assert(cs==1) }; d_step { cs--; rank[_pid]=0 }; goto again
 od }
